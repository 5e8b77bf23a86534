// The same router, tested from code. Run it with: node examples/console/router.mjs
import { fileURLToPath } from "node:url";
import { dialogue } from "seatrial";

const outcome = await dialogue("router")
  .prompt("shell", "router#")
  .marker("login", "login:")
  .marker("password", "Password:")
  .marker("version", /RouterWare (?<major>\d+)\.\d+/)
  .secret("password", "letmein")
  .trigger("login", "admin")
  .trigger("password", "${password}")
  .action("ask", "show version")
  .initconfig("shell")
  .test("ask", "version", ({ values }) => {
    if (Number(values.get("major")) < 4) throw new Error("the firmware is too old");
  })
  .run({ type: "program", command: [fileURLToPath(new URL("router.sh", import.meta.url))] });

console.log(outcome.problem?.message ?? `RouterWare ${outcome.values.major} passed`);
process.exitCode = outcome.exitCode;
