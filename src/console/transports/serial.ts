// A serial device, at 8 data bits, no parity and 1 stop bit.

import type { ConsoleTarget } from "../../plan/dialogue.ts";
import { messageOf, UserError } from "../../util/errors.ts";
import { type Transport, writeTo } from "./transport.ts";

export async function serialTransport(target: ConsoleTarget & { type: "serial" }): Promise<Transport> {
  const { path, baud = 115_200, endr } = target;
  const { SerialPort } = await import("serialport").catch((error) => {
    throw new UserError(`a serial device needs the package serialport, which does not load: ${messageOf(error)}`);
  });
  return {
    description: `serial ${path} at ${baud} baud`,
    kind: "serial",
    async open({ onData, onClose }) {
      const port = new SerialPort({ path, baudRate: baud, autoOpen: false });
      await new Promise<void>((resolve, reject) =>
        port.open((error) => (error ? reject(new UserError(error.message.replace(/^Error:? /, ""))) : resolve())),
      );
      port
        .on("data", onData)
        .on("error", (error) => onClose(messageOf(error)))
        .on("close", () => onClose("the device went away"));
      return {
        ending: endr ? "\r\n" : "\n",
        async write(bytes) {
          await writeTo(port, bytes);
          await new Promise((resolve) => port.drain(resolve));
        },
        close: () => new Promise((resolve) => port.close(() => resolve())),
      };
    },
  };
}
