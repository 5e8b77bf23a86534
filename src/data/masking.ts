// What the record's masker and the console's streaming one share.

export const mask = "***";

export const urlSafe = (base64: string): string => base64.replaceAll("+", "-").replaceAll("/", "_");

/**
 * The base64 of a secret, plain and URL-safe: by itself, and as part of a longer encoded text such as `user:password`.
 * Parts shorter than `minLength` are left out, because they would match other text by chance.
 */
export function base64Forms(bytes: Buffer, minLength: number): string[] {
  const whole = bytes.toString("base64");
  const inside = [0, 1, 2].map((offset) => {
    const encoded = Buffer.concat([Buffer.alloc(offset), bytes]).toString("base64");
    // The characters at either end also depend on the neighbouring bytes.
    return encoded.slice(Math.ceil((offset * 4) / 3), Math.floor(((offset + bytes.length) * 4) / 3));
  });
  const forms = [whole, ...inside.filter((form) => form.length >= minLength)];
  return [...forms, ...forms.map(urlSafe)];
}
