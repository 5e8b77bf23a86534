// Installs the Debian packages that the tests need, which are listed in .ci/*-packages.
import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";

const wanted = readdirSync(".ci")
  .filter((name) => name.endsWith("-packages"))
  .flatMap((name) => readFileSync(`.ci/${name}`, "utf8").replace(/#.*/g, "").match(/\S+/g) ?? []);

/** Gives the exit code. */
function install() {
  const query = spawnSync("dpkg-query", ["--show", "--showformat=${Package} ${db:Status-Status}\n", ...wanted]);
  if (query.error) {
    console.error(`This is not Debian. Some tests need your system's equivalents of: ${wanted.join(" ")}`);
    return 0;
  }
  const lines = String(query.stdout).split("\n");
  const missing = wanted.filter((name) => !lines.includes(`${name} installed`)).join(" ");
  if (!missing) return 0;
  const command = `apt-get update -qq && apt-get install -qq --no-install-recommends ${missing}`;
  if (process.getuid() !== 0) {
    console.error(`The tests need packages that only root can install. Run this, and try again:\n`);
    console.error(`  sudo sh -c '${command}'`);
    return 1;
  }
  console.error(`Installing ${missing}`);
  const env = { ...process.env, DEBIAN_FRONTEND: "noninteractive" };
  return spawnSync(command, { shell: true, env, stdio: ["ignore", "ignore", "inherit"] }).status ?? 1;
}

process.exitCode = install();
