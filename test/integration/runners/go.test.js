import { rmSync } from "node:fs";
import { afterEach, beforeAll, describe, expect, test } from "vitest";
import { commit, git, storedRuns } from "../../unit/history/support.js";
import { selectEdited, timeout, workbench } from "./support.js";

// Linking is most of the cost, and is faster without symbols.
const env = { GOFLAGS: "-buildvcs=false -ldflags=-w -vet=off", GOTOOLCHAIN: "local", CGO_ENABLED: "0", GOWORK: "" };
const ran = `import "os"
func ran(name string) { f, _ := os.OpenFile(os.Getenv("RAN"), os.O_APPEND|os.O_WRONLY, 0); f.WriteString(name + "\\n"); f.Close() }
func isFirst(name string) bool { return os.Mkdir(os.Getenv("TOOLS") + "/" + name, 0700) == nil }
var isBroken = os.Getenv("BROKEN") != ""`;

describe("Ginkgo", { timeout }, () => {
  const { project, sh, succeed } = workbench(env);
  const specs = (body) => `package p\nimport . "github.com/onsi/ginkgo/v2"\n${body}\n`;
  const suite = (description, more = "") =>
    specs(`import "testing"\n${ran}\nfunc TestSuite(t *testing.T) { RunSpecs(t, "${description}") }\n${more}`);
  const widget = (version, name) =>
    specs(`var _ = Describe("Widget", func() {
    It("${name}", func() { ran("${version} ${name}") })
  })`);
  const computed = (...sizes) =>
    specs(`var _ = Describe("Scale", func() {
    for _, n := range []string{${sizes.map((size) => `"${size}"`)}} {
      It("to " + n, Label("slow"), func() { ran("scale " + n) })
    }
  })`);
  const ginkgo = "xargs ginkgo --no-color";

  beforeAll(async () => {
    project.write({
      "go.mod": "module example.com/op\n\ngo 1.23.0\n\nrequire github.com/onsi/ginkgo/v2 v2.23.4\n",
      ".gitignore": "out\n",
      "api/v1/suite_test.go": suite("API (v1.x) Suite"),
      "api/v1/create_test.go": widget("v1", "is created"),
      "api/v1/delete_test.go": widget("v1", "is deleted"),
      "api/v1/odd_test.go": specs(`var _ = Describe("Odd [x]", Label("a", "b"), func() {
        When("it's $5 | \\"less\\"", func() {
          It("is a.b* [slow]", func() { ran("odd") })
          It(\`has two\nlines \`, Serial, func() { ran("lines") })
        })
        DescribeTable("sums", func(n string) { ran(n); if isBroken && n == "two" { Fail("no") } },
          Entry("1+1", "two"),
          PEntry("later", "never"),
        )
        It("wobbles", FlakeAttempts(2), func() { ran("wobbles"); if isFirst("wobbles") { Fail("once") } })
        It("repeats", MustPassRepeatedly(2), func() {})
      })`),
      "api/v1/longer_test.go": specs(`var _ = It("Odd [x] sums 1+1 and more", func() { ran("longer") })`),
      "api/v2/suite_test.go": suite("API (v1.x) Suite"),
      "api/v2/create_test.go": widget("v2", "is created"),
      "api/v2/delete_test.go": widget("v2", "is deleted"),
      "e2e/suite_test.go": `//go:build e2e\n\n${suite(
        "e2e",
        `var _ = BeforeSuite(func() { DeferCleanup(func() {}) })
         var _ = ReportAfterSuite("summary", func(Report) { if isBroken { Fail("no") } })`,
      )}`,
      "e2e/scale_test.go": `//go:build e2e\n\n${computed(1, 2)}`,
      "e2e/order_test.go": `//go:build e2e\n\n${specs(`var _ = Describe("Manager", Ordered, func() {
        pod := ""
        It("starts", func() { ran("starts"); pod = "up" })
        It("serves", func() { ran("serves"); if pod == "" || os.Getenv("SERVES") == "no" { Fail("no pod") } })
        It("stops", func() { ran("stops") })
      })`).replace("\n", '\nimport "os"\n')}`,
    });
    await succeed('go build -mod=mod -o "$TOOLS" github.com/onsi/ginkgo/v2/ginkgo; go list -mod=mod -test ./...');
    commit(project, {});
    const reports = "--output-dir out --junit-report r.xml --json-report r.json";
    const { output } = await sh(`BROKEN=1 ginkgo -r --tags e2e --keep-going ${reports}`);
    expect(project.has("out/r.json"), output).toBe(true);
    await succeed("seatrial history import out");
  }, timeout);

  afterEach(() => git(project, "checkout", "."));

  test("its JUnit and JSON reports give the same run, and together count once", async () => {
    const { output } = await succeed(
      "seatrial history import out/r.xml --history out/x.db; seatrial history import out/r.json --history out/j.db",
    );
    expect(output).toContain("left out 1 failure outside any test: e2e [ReportAfterSuite] summary");
    const [[xml], [json], both] = ["out/x.db", "out/j.db", undefined].map((file) => storedRuns(project, file));
    const v1 = "api/v1 › API (v1.x) Suite ›";
    expect(xml).toMatchObject({ failed: [`${v1} Odd [x] sums 1+1`], flaky: [`${v1} Odd [x] wobbles`] });
    expect(xml.ran).toHaveLength(15);
    expect(xml.ran).toContain(`${v1} Odd [x] when it's $5 | "less" is a.b* [slow]`);
    expect(xml.ran).toContain("e2e › e2e › Scale to 1");
    expect(json).toMatchObject({ ran: xml.ran, failed: xml.failed, flaky: xml.flaky });
    expect(both).toMatchObject([{ durations: json.durations }]);
    expect((await succeed("seatrial history import out/r.xml")).output).toContain("added 0 runs");
  });

  test("exactly the selected specs run, whatever their text, and though two suites share texts", async () => {
    const files = ["api/v1/odd_test.go", "api/v1/create_test.go", "api/v2/delete_test.go"];
    const history = "--history ../.seatrial/history.db";
    const { ran } = await succeed(`cd api; ${selectEdited("ginkgo", ...files)} ${history} | ${ginkgo}`);
    expect(ran).toEqual(["lines", "odd", "two", "v1 is created", "v2 is deleted", "wobbles"]);
  });

  test("a spec whose text is computed runs before any report has named it", async () => {
    project.write({ "e2e/scale_test.go": `//go:build e2e\n\n${computed(1, 3)}` });
    const { ran } = await succeed(`${selectEdited("ginkgo", "e2e/scale_test.go")} | ${ginkgo}`);
    expect(ran).toEqual(["scale 1", "scale 3"]);
  });

  test("a spec in an Ordered container brings those before it, and none after", async () => {
    await sh("SERVES=no ginkgo --tags e2e --output-dir out --junit-report order.xml ./e2e");
    await succeed("seatrial history import out/order.xml; rm -r api");
    const { ran, output } = await succeed(`${selectEdited("ginkgo", "main.go")} | ${ginkgo}`);
    expect(ran).toEqual(["serves", "starts"]);
    expect(output).toContain("added 1 spec that a selected one follows");
  });

  test("go test is given the function that runs a spec's suite", async () => {
    const { ran, output } = await succeed(`${selectEdited("go", "api/v2/delete_test.go")} | xargs go test`);
    expect(ran).toEqual(["v2 is created", "v2 is deleted"]);
    expect(output).toContain("also 1 other spec");
  });
});

describe("go test", { timeout }, () => {
  const { project, sh, succeed } = workbench(env);
  const tests = (body) => `package p\nimport "testing"\n${body}\n`;
  const one = (name, says) => tests(`func ${name}(t *testing.T) { ran("${says}") }`);
  const helpers = `package p\n${ran}\n`;
  const goTest = "xargs go test -count=1";

  beforeAll(async () => {
    commit(project, {
      "go.mod": "module op\n\ngo 1.23\n",
      ".gitignore": "out\n",
      "out/": "",
      "p.go": helpers,
      "cart_test.go": tests(`func TestCart(t *testing.T) {
        ran("cart")
        t.Run("(c).TestD [1]", func(t *testing.T) {})
        t.Run("a/b c", func(t *testing.T) { if isBroken && isFirst("cart") { t.Fail() } })
      }
      /*\nfunc TestOff(t *testing.T) {}\n*/`),
      "longer_test.go": one("TestCartÉ", "longer"),
      "example_test.go": 'package p\nfunc Example() {\nran("example")\n// Output:\n}\nfunc Example_silent() {}\n',
      "old/p.go": helpers,
      "old/old_test.go": one("TestOld", "old"),
      "broken/b_test.go": tests("func TestBuild(t *testing.T) { nope() }"),
      "main/m_test.go": tests('import "os"\nfunc TestMain(m *testing.M) { os.Exit(1) }'),
      "api/go.mod": "module example.com/api\n\ngo 1.23\n",
      "api/p.go": helpers,
      "api/api_test.go": one("TestAPI", "api"),
    });
    await succeed('GOBIN="$TOOLS" go install github.com/jstemmer/go-junit-report/v2@v2.1.0');
  }, timeout);

  test("gotestsum: a pass on a rerun is flaky, and a shortened package is found in go.mod", async () => {
    const short = "--junitfile-testsuite-name relative --junitfile-testcase-classname short";
    await sh(`BROKEN=1 gotestsum --rerun-fails --junitfile out/1.xml ${short} --packages '. ./old' -- -count=1
      gotestsum --junitfile out/2.xml ./main`);
    const { output } = await succeed("seatrial history import out/1.xml out/2.xml --history out/sum.db");
    expect(output).toContain("op/main.TestMain");
    expect(storedRuns(project, "out/sum.db")).toMatchObject([
      { failed: [], flaky: ["op.TestCart"], ran: ["op.Example", "op.TestCart", "op.TestCartÉ", "op/old.TestOld"] },
    ]);
  });

  test("go-junit-report: only tests that exist in this module are printed, and exactly they run", async () => {
    await sh(`(go test -v ./... || true; go test -C api -v) 2>&1 | go-junit-report > out/r.xml`);
    await succeed("seatrial history import out/r.xml");
    expect(storedRuns(project)[0].ran).toEqual([
      "example.com/api.TestAPI",
      "op.Example",
      "op.TestCart",
      "op.TestCartÉ",
      "op/old.TestOld",
    ]);
    for (const folder of ["old", "broken"]) rmSync(project.path(folder), { recursive: true });
    expect((await succeed(`${selectEdited("go", "cart_test.go")} | ${goTest}`)).ran).toEqual(["cart"]);
    const all = await succeed(`seatrial select --format go | ${goTest}`);
    expect(all.ran).toEqual(["cart", "example", "longer"]);
    expect(all.output).toContain("left out 1 test of the module in api");
    expect((await succeed(`cd api; seatrial select --format go | ${goTest}`)).ran).toEqual(["api"]);
  });

  test("a workspace's modules run in one command", async () => {
    project.write({ "go.work": 'go 1.23\nuse (\n\t. // the operator\n\t"./api"\n)\n' });
    const { ran } = await succeed(`${selectEdited("go", "api/api_test.go", "longer_test.go")} | ${goTest}`);
    expect(ran).toEqual(["api", "longer"]);
  });
});
