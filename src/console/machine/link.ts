// Keeps the line to the device open, and types at it in order. What waits to be typed survives a reconnection.
import { StringDecoder } from "node:string_decoder";
import { now } from "../../util/clock.ts";
import { messageOf, UserError } from "../../util/errors.ts";
import { Backoff, formatDuration, TimeoutError, withTimeout } from "../../util/time.ts";
import { type Channel, PermanentError, type Transport } from "../transports/transport.ts";
import { type DialogueContext, timedOut } from "./context.ts";

export interface DeviceInput {
  text: string;
  /** Whether a line ending follows. */
  enters: boolean;
  by: "test" | "trigger" | "watchdog" | "wake";
  isSent?: boolean;
}

export interface LinkListener {
  onText(text: string): void;
  onTyping(input: DeviceInput): void;
  onSent(input: DeviceInput): void;
  /** Match what has arrived, because no more may come for a while, or ever. */
  onPause(isClosed: boolean): void;
}

interface Connection {
  channel: Channel;
  /** Until the device has shown that it is ready for input, or we have stopped waiting for that. */
  isGreeting: boolean;
  closedBecause?: string;
  wasHungUp?: boolean;
  /** Whether a command was typed on it, or a marker seen. */
  isUsed?: boolean;
}

const maxGreetingMs = 2000;
const betweenHalvesMs = 250;
const telnetReconnectWaitMs = 30_000;
const maxConnectMs = 300_000;
const maxQueued = 50_000;

export class DeviceLink {
  /** Why the line is closed for good. */
  endedBecause?: string;
  /** While a dropped line has not come back. */
  outage?: { reason: string; isRepeat: boolean; lastError?: string };
  hasReceived = false;
  /** A connection in the queue means: hang it up. */
  #queue: (DeviceInput | Connection)[] = [];
  #connection?: Connection;
  #tasks: Promise<unknown>[] = [];

  constructor(
    private readonly context: DialogueContext,
    readonly transport: Transport,
    private readonly listener: LinkListener,
  ) {}

  get isUp(): boolean {
    return this.#connection !== undefined && this.#connection.closedBecause === undefined;
  }

  get isGreeting(): boolean {
    return this.#connection?.isGreeting ?? false;
  }

  get isIdle(): boolean {
    return this.#queue.length === 0;
  }

  /** The first command of the test that is yet to be typed. */
  get unsent(): DeviceInput | undefined {
    return this.#queue.find((entry): entry is DeviceInput => "text" in entry && entry.by === "test");
  }

  /** With `retriesConnecting`, a failure is retried until the timeout. */
  async connect(retriesConnecting: boolean): Promise<void> {
    const context = this.context;
    const limitMs = Number.isFinite(context.options.timeoutMs) ? context.options.timeoutMs : maxConnectMs;
    let lastError: unknown;
    // A short timeout is meant for the device, and a login may well take longer.
    const first = await withTimeout(Math.max(limitMs, retriesConnecting ? 0 : 5000), context.signal, (signal) =>
      this.#openWithRetries(signal, (error) => {
        if (!retriesConnecting) throw error;
        lastError = error;
      }),
    ).catch((error) => {
      const cause = error instanceof TimeoutError ? (lastError ?? error) : error;
      if (!(cause instanceof UserError || cause instanceof TimeoutError)) throw error;
      throw new UserError(`cannot connect to ${this.transport.description}: ${cause.message}`);
    });
    this.#tasks = [this.#stayConnected(first), this.#typeAll()].map((task) => task.catch(context.fail));
  }

  send(input: DeviceInput): DeviceInput {
    this.context.transcript.willType(input.text);
    if (this.#queue.push(input) > maxQueued) {
      throw new UserError(`commands come faster than the device takes them: over ${maxQueued} are waiting`);
    }
    if (input.by === "trigger") this.endGreeting();
    this.context.changed();
    return input;
  }

  /** After what is already queued. */
  hangUp(): void {
    if (this.#connection && this.isUp) this.#queue.push(this.#connection);
    this.context.changed();
  }

  noteUse(): void {
    if (this.#connection) this.#connection.isUsed = true;
  }

  endGreeting(): void {
    if (this.#connection) this.#connection.isGreeting = false;
    this.context.changed();
  }

  /** Call once there is a verdict. */
  async close(): Promise<void> {
    await Promise.all(this.#tasks);
    await this.#release();
  }

  async #release(): Promise<void> {
    const connection = this.#connection;
    this.#connection = undefined;
    if (connection) connection.closedBecause ??= "the test is over";
    await connection?.channel.close();
  }

  async #openWithRetries(signal: AbortSignal, onFailure: (error: UserError) => void): Promise<Connection> {
    const backoff = new Backoff(50, 1000);
    for (;;) {
      signal.throwIfAborted();
      try {
        return await this.#open(signal);
      } catch (error) {
        if (!(error instanceof UserError) || error instanceof PermanentError) throw error;
        onFailure(error);
        if (signal.aborted) throw error;
      }
      await this.context.sleep(backoff.next());
    }
  }

  async #open(signal: AbortSignal): Promise<Connection> {
    const context = this.context;
    const decoder = new StringDecoder();
    const state: Omit<Connection, "channel"> = { isGreeting: true };
    // Some transports deliver data before `open` has returned.
    let early: string[] | undefined = [];
    const receive = (text: string) => {
      if (text === "" || context.verdict) return;
      this.hasReceived = true;
      try {
        this.listener.onText(text);
      } catch (error) {
        context.fail(error);
      }
    };
    context.log(`Opening ${this.transport.description}`);
    const channel = await this.transport.open(
      {
        onData: (bytes) => {
          if (state.closedBecause !== undefined) return;
          const text = decoder.write(bytes);
          if (early) early.push(text);
          else receive(text);
        },
        onClose: (reason) => {
          state.closedBecause ??= reason;
          context.changed();
        },
      },
      signal,
    );
    this.#connection = Object.assign(state, { channel });
    context.log("Socket online");
    // The marker that would have switched these back on may have passed while the line was down.
    context.switches.ignoring = undefined;
    context.switches.triggers = true;
    const held = early.join("");
    early = undefined;
    receive(held);
    return this.#connection;
  }

  async #stayConnected(first: Connection): Promise<void> {
    const context = this.context;
    const { options, switches } = context;
    const backoff = new Backoff(20, 1000);
    for (let connection = first; ; ) {
      const openedAt = now();
      await this.#greet(connection);
      // A server that accepts us only to hang up has not come back.
      const hasLasted = !(await context.until(() => !this.isUp, Math.max(openedAt + 1000 - now(), 0)));
      if (hasLasted) this.outage = undefined;
      if (hasLasted) backoff.reset();
      await context.until(() => !this.isUp);
      const reason = `${connection.closedBecause}`;
      this.listener.onPause(true);
      await this.#release();
      context.log(`Socket closed: ${reason}`);
      // A crash must not pass for an answer, so a line in use is opened again only if the test announced the drop.
      const isStillConnecting = !connection.isUsed && this.transport.kind !== "program";
      const isExpected = () => !!connection.wasHungUp || switches.ignoring !== undefined;
      const mayReconnect = () => options.reconnect ?? (isStillConnecting || isExpected());
      if (!mayReconnect()) {
        this.endedBecause = reason;
        context.changed();
        await context.until(mayReconnect);
        this.endedBecause = undefined;
      }
      connection = await this.#reconnect(reason, backoff.next(), isExpected());
    }
  }

  async #reconnect(reason: string, minWaitMs: number, isExpected: boolean): Promise<Connection> {
    const context = this.context;
    const { kind } = this.transport;
    const outage: DeviceLink["outage"] = { reason, isRepeat: this.outage !== undefined };
    const from = now();
    this.outage = outage;
    context.changed();
    const waitMs = context.options.reconnectWaitMs ?? (kind === "telnet" ? telnetReconnectWaitMs : 0);
    if (kind !== "serial" && waitMs > 0) context.log(`Reconnecting in ${formatDuration(waitMs)}`);
    await context.sleep(Math.max(kind === "serial" ? 0 : waitMs, minWaitMs));
    // Otherwise the watchdog sets the limit.
    const limitMs = Number.isFinite(context.options.timeoutMs) ? Infinity : maxConnectMs;
    try {
      const connection = await withTimeout(limitMs, context.signal, (signal) =>
        this.#openWithRetries(signal, ({ message }) => {
          outage.lastError = message;
          context.log(`Cannot reconnect yet: ${message}`);
        }),
      );
      outage.lastError = undefined;
      context.transcript.span(from, `the line was down: ${reason}`, isExpected ? "info" : "warning");
      return connection;
    } catch (error) {
      const message = `the line was dropped (${reason}) and did not come back: ${outage.lastError ?? messageOf(error)}`;
      if (error instanceof TimeoutError) context.end(timedOut({ message }));
      throw error instanceof UserError ? new UserError(`cannot reconnect (${reason}): ${error.message}`) : error;
    }
  }

  async #greet(connection: Connection): Promise<void> {
    const context = this.context;
    const isOver = () => !connection.isGreeting || !this.isUp;
    if (this.transport.kind === "serial" && !(await context.until(isOver, context.options.wakeMs))) {
      this.listener.onPause(false);
      if (!isOver()) await this.#type({ text: "", enters: true, by: "wake" }, connection);
    }
    if (!(await context.until(isOver, maxGreetingMs))) this.endGreeting();
  }

  async #typeAll(): Promise<void> {
    const context = this.context;
    for (;;) {
      await context.until(() => !this.isIdle && this.isUp && !this.isGreeting);
      const [entry] = this.#queue;
      const connection = this.#connection;
      if (!entry || !connection) continue;
      if ("channel" in entry) await this.#hangUp(entry);
      else if (!(await this.#type(entry, connection))) continue;
      this.#queue.shift();
      context.changed();
    }
  }

  async #hangUp(connection: Connection): Promise<void> {
    if (connection.closedBecause !== undefined) return;
    connection.wasHungUp = true;
    // A server may throw away the input that its program has not read yet.
    await this.context.until(() => connection.closedBecause !== undefined, this.context.options.quietMs);
    connection.closedBecause ??= "IGNORE_STATES hung up";
  }

  /** Gives false if the line broke, so that the command is typed again on the next. */
  async #type(input: DeviceInput, connection: Connection): Promise<boolean> {
    const context = this.context;
    const { characterDelayMs, largeCommand } = context.options;
    const ending = input.enters ? connection.channel.ending : "";
    const characters = [...input.text];
    const half = Math.max(Math.floor(characters.length / 2) - 1, 1);
    let pieces = [input.text + ending];
    if (characterDelayMs > 0) pieces = [...characters, ending].filter(Boolean);
    else if (characters.length > largeCommand) {
      pieces = [characters.slice(0, half).join(""), characters.slice(half).join("") + ending];
    }
    if (input.by === "test" || input.by === "trigger") connection.isUsed = true;
    this.listener.onTyping(input);
    context.transcript.sent(input.text + ending);
    for (const [i, piece] of pieces.entries()) {
      if (i > 0 || characterDelayMs > 0) await context.sleep(characterDelayMs || betweenHalvesMs);
      if (!(await this.#write(piece, connection))) return false;
    }
    input.isSent = true;
    this.listener.onSent(input);
    return true;
  }

  async #write(text: string, connection: Connection): Promise<boolean> {
    if (connection.closedBecause !== undefined) return false;
    let isWritten = false;
    connection.channel
      .write(Buffer.from(text))
      .then(
        () => {
          isWritten = true;
        },
        (error) => {
          connection.closedBecause ??= messageOf(error);
        },
      )
      .then(() => this.context.changed());
    await this.context.until(() => isWritten || connection.closedBecause !== undefined);
    return isWritten;
  }
}
