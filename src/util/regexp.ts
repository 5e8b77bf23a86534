export const escapeRegExp = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");

/** A regular expression that matches this text and no other. */
export const exactly = (name: string): string => `^${escapeRegExp(name)}$`;
