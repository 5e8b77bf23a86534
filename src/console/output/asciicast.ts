// asciinema's file format, version 2: a header, then one event a line.

export function castHeader(title: string, startedAt: number): string {
  return `${JSON.stringify({ version: 2, width: 120, height: 40, timestamp: Math.floor(startedAt / 1000), title })}\n`;
}

/** Output, input or a marker. */
export function castEvent(elapsedMs: number, code: "o" | "i" | "m", text: string): string {
  return `${JSON.stringify([Math.round(elapsedMs * 1000) / 1e6, code, text])}\n`;
}
