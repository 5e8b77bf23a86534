import { EventEmitter } from "node:events";

export interface LogLine {
  at: number;
  text: string;
}

const maxLines = 100_000;

/** What one run of a container has printed. Emits "line" for each new one, and "end". */
export class Log extends EventEmitter {
  readonly lines: LogLine[] = [];
  hasEnded = false;

  constructor() {
    super();
    this.setMaxListeners(0);
  }

  /** Takes whole lines. */
  append(text: string, at: number): void {
    if (text === "" || this.hasEnded) return;
    for (const part of text.replace(/\r?\n$/, "").split(/\r?\n/)) {
      const line = { at, text: part };
      this.lines.push(line);
      this.emit("line", line);
    }
    this.lines.splice(0, Math.max(this.lines.length - maxLines, 0));
  }

  end(): void {
    this.hasEnded = true;
    this.emit("end");
  }
}
