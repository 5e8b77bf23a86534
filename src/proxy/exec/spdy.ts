// As much of SPDY/3.1 as it takes to give client-go the result of a command.
import type { IncomingMessage } from "node:http";
import type { Duplex } from "node:stream";
import { constants, deflateRawSync } from "node:zlib";
import { type ExecRequest, type ExecResult, streamsOf } from "./command.ts";

// Every client since Kubernetes 1.5 offers it. Over SPDY, version 5 adds nothing.
const protocol = "v4.channel.k8s.io";
const control = { synStream: 0x80030001, synReply: 0x80030002, ping: 0x80030006 };
const fin = 1;
const headBytes = 8;
// The header blocks of a connection form one zlib stream. Ours each hold a count of no headers.
const zlibHeader = Buffer.of(0x78, 0x01);
const noHeaders = deflateRawSync(Buffer.alloc(4), { finishFlush: constants.Z_SYNC_FLUSH });

export const speaksSpdy = ({ headers }: IncomingMessage): boolean =>
  /^spdy\/3\.1$/i.test(headers.upgrade ?? "") && `${headers["x-stream-protocol-version"]}`.includes(protocol);

export function answerOverSpdy(socket: Duplex, request: ExecRequest, result: ExecResult): void {
  const { error, stdout, stderr } = streamsOf(request, result);
  // client-go opens its streams in this order, each after our reply to the last, so their headers need not be read.
  const expected = [error, request.stdin && [], request.stdout && stdout, request.stderr && stderr, request.tty && []];
  const contents = expected.filter((chunks) => chunks !== false);
  const opened: number[] = [];
  const onStream = (id: Buffer) => {
    socket.write(frame(control.synReply, 0, id, ...(opened.length === 0 ? [zlibHeader] : []), noHeaders));
    if (opened.push(id.readUInt32BE()) !== contents.length) return;
    for (const [i, stream] of opened.entries()) {
      for (const chunk of contents[i] ?? []) socket.write(frame(stream, 0, chunk));
      socket.write(frame(stream, fin));
    }
  };
  const upgrade = `Connection: Upgrade\r\nUpgrade: SPDY/3.1\r\nX-Stream-Protocol-Version: ${protocol}`;
  socket.write(`HTTP/1.1 101 Switching Protocols\r\n${upgrade}\r\n\r\n`);
  // The client hangs up once it has read all. Until then its input is dropped.
  socket.once("end", () => socket.end());
  readFrames(socket, (type, body) => {
    if (type === control.ping) socket.write(frame(type, 0, body));
    else if (type === control.synStream && body.length >= 4) onStream(body.subarray(0, 4));
  });
}

/** `first` is the type of a control frame, or the stream of a data frame. */
function frame(first: number, flags: number, ...parts: Uint8Array[]): Buffer {
  const whole = Buffer.concat([Buffer.alloc(headBytes), ...parts]);
  whole.writeUInt32BE(first, 0);
  whole.writeUInt8(flags, 4);
  whole.writeUIntBE(whole.length - headBytes, 5, 3);
  return whole;
}

function readFrames(socket: Duplex, onFrame: (first: number, body: Buffer) => void): void {
  let unread = Buffer.alloc(0);
  socket.on("data", (chunk: Buffer) => {
    unread = Buffer.concat([unread, chunk]);
    while (unread.length >= headBytes) {
      const end = headBytes + unread.readUIntBE(5, 3);
      if (unread.length < end) return;
      onFrame(unread.readUInt32BE(0), unread.subarray(headBytes, end));
      unread = unread.subarray(end);
    }
  });
}
