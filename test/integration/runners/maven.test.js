import { rmSync } from "node:fs";
import { beforeAll, expect, test } from "vitest";
import { commit, storedRuns } from "../../unit/history/support.js";
import { selectEdited, timeout, workbench } from "./support.js";

const { project, sh, succeed } = workbench({ JAVA_TOOL_OPTIONS: "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC" });
const mvn = "mvn -B -q -DforkCount=0";
const source = (name) => `src/test/java/shop/${name}.java`;
const java = (body) => `package shop;
import java.nio.file.*;
import org.junit.jupiter.api.*;
import org.junit.jupiter.params.*;
import org.junit.jupiter.params.provider.*;
${body}\n`;
const plugin = (name, version) =>
  `<plugin><artifactId>maven-${name}-plugin</artifactId><version>${version}</version></plugin>`;

beforeAll(async () => {
  commit(project, {
    ".gitignore": "target\n",
    "pom.xml": `<project><modelVersion>4.0.0</modelVersion>
      <groupId>shop</groupId><artifactId>shop</artifactId><version>1</version>
      <properties><maven.compiler.source>11</maven.compiler.source><maven.compiler.target>11</maven.compiler.target></properties>
      <dependencies><dependency>
        <groupId>org.junit.jupiter</groupId><artifactId>junit-jupiter</artifactId><version>5.11.4</version>
      </dependency></dependencies>
      <build><plugins>${plugin("compiler", "3.13.0")}${plugin("surefire", "3.5.2")}</plugins></build></project>`,
    [source("Log")]: java(`class Log { static void ran(String name) throws Exception {
      Files.writeString(Path.of(System.getenv("RAN")), name + "\\n", StandardOpenOption.APPEND); } }`),
    [source("CartTest")]: java(`@DisplayName("A cart") class CartTest { @Nested class Empty { @Nested class Deep {
      @Test void totals() throws Exception { Log.ran("nested"); } } } }`),
    [source("PayTest")]: java(`class PayTest { @ParameterizedTest @ValueSource(strings = {"a.b", "c"})
      void pays(String way) throws Exception { Log.ran(way); assert way.equals("c") || System.getenv("BROKEN") == null; } }`),
    [source("PayTestTest")]: java(`class PayTestTest { static int tries;
      @Test void wobbles() throws Exception { Log.ran("wobbles"); assert tries++ > 0; } }`),
    [source("OldTest")]: java("class OldTest { @Test void works() {} }"),
  });
  const { output } = await sh(`BROKEN=1 ${mvn} compiler:testCompile surefire:test -Dsurefire.rerunFailingTestsCount=1`);
  expect(project.has("target/surefire-reports"), output).toBe(true);
  await succeed("seatrial history import target/surefire-reports");
}, timeout);

test("nested, parameterised and flaky tests belong to their outer class", () => {
  expect(storedRuns(project)).toMatchObject([
    {
      failed: ["shop.PayTest"],
      flaky: ["shop.PayTestTest"],
      ran: ["shop.CartTest", "shop.OldTest", "shop.PayTest", "shop.PayTestTest"],
    },
  ]);
});

test("exactly the selected classes run, and a deleted one is not asked for", { timeout }, async () => {
  rmSync(project.path(source("OldTest")));
  const { ran } = await succeed(
    `${selectEdited("maven", source("CartTest"), source("PayTest"))} | xargs ${mvn} surefire:test`,
  );
  expect(ran).toEqual(["a.b", "c", "nested"]);
  expect((await succeed("seatrial select --format maven")).stdout).not.toContain("OldTest");
});
