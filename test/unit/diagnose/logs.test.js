import fc from "fast-check";
import { expect, test } from "vitest";
import { LogReader, placeOf } from "../../../src/diagnose/log-reader.ts";
import { awkwardText, forAll } from "../../support/property.js";

function read(text) {
  const reader = new LogReader();
  // A line at a time, as a trace may come in any number of writes.
  for (const line of text.split("\n")) reader.read([line], 1);
  return reader.errors.map((error) => ({ ...error, place: placeOf(error) }));
}

const context = '"Db": {"name":"db","namespace":"ns"}';

test.for(
  Object.entries({
    "zap's console": `2026-01-01T00:00:00Z\tERROR\tsetup\tcannot sync\t{${context}, "error": "no \\"key\\""}`,
    "zap's console, in colour": `1.7e9\t\x1b[31mERROR\x1b[0m\tcannot sync\t{${context}, "error": "no \\"key\\""}\r`,
    "zap's JSON": `{"level":"error","ts":1,"msg":"cannot sync",${context},"error":"no \\"key\\""}`,
    klog: 'E0101 00:00:00.000000   12 db.go:7] "cannot sync" err="no \\"key\\"" namespace="ns"',
    "klog's JSON": '{"ts":1,"msg":"cannot sync","err":"no \\"key\\"","namespace":"ns"}',
    "logr's funcr": '"msg"="cannot sync" "error"="no \\"key\\"" "namespace"="ns"',
    "slog's text": 'time=2026-01-01T00:00:00Z level=ERROR msg="cannot sync" db.namespace=ns err="no \\"key\\""',
    "slog's JSON": '{"time":"x","level":"ERROR","msg":"cannot sync","namespace":"ns","err":"no \\"key\\""}',
    "slog's default": '2026/01/01 00:00:00 ERROR cannot sync namespace=ns err="no \\"key\\""',
  }),
)("an error in %s is read by its fields", ([, line]) => {
  expect(read(line)).toMatchObject([{ text: 'cannot sync: no "key"', namespace: "ns", isPanic: false }]);
});

test.for([
  '2026-01-01T00:00:00Z\tINFO\tno error so far\t{"failed": 0}',
  '{"level":"info","msg":"retrying","error":"failed"}',
  '{"ts":1,"msg":"retrying","v":2,"err":"failed"}',
  'I0101 00:00:00.000000   12 db.go:7] "failed over" err="none"',
  'level=INFO msg="panic mode is off"',
  'level=INFO msg="the pod printed" output="panic: oh"',
  '"level"=0 "msg"="retrying" "error"="failed"',
  "[2026-01-01 00:00:00,000] kopf.objects [INFO    ] 1 succeeded; 0 failed.",
])("%s is no error", (line) => {
  expect(read(line)).toEqual([]);
});

const goTrace = `goroutine 7 [running]:
example.com/op/internal/log.Recover()
\t/build/internal/log/recover.go:9 +0x1
panic({0x1, 0x2})
\t/usr/local/go/src/runtime/panic.go:792 +0x132
strings.Repeat(...)
\t/usr/local/go/src/strings/strings.go:10
k8s.io/apimachinery/pkg/api/resource.MustParse({0x0, 0x0})
\t/go/pkg/mod/k8s.io/apimachinery@v0.34.0/pkg/api/resource/quantity.go:141 +0x17
operator/internal/controller.(*DbReconciler).Reconcile(0xc0, {0x1, 0x2})
\t/build/internal/controller/db.go:42 +0x1d
main.main()
\t/build/cmd/main.go:5 +0x1`;

test.for(
  Object.entries({
    fatal: `panic: boom\n[signal SIGSEGV: segmentation violation]\n\n${goTrace}`,
    "recovered, in JSON": JSON.stringify({
      level: "error",
      msg: "Observed a panic",
      panic: "boom",
      stacktrace: goTrace,
    }),
    "recovered, on the console": `1\tERROR\tObserved a panic\t${JSON.stringify({ panic: "boom", stacktrace: goTrace })}
2\tERROR\tReconciler error\t{"error": "panic: boom [recovered]"}`,
    "recovered, by klog": `E0101 00:00:00.000000   12 runtime.go:79] Observed a panic: boom\n${goTrace}`,
    "in a webhook": `2026/01/01 00:00:00 http: panic serving 127.0.0.1:5: boom\n${goTrace}`,
  }),
)("a Go panic, %s, has the user's own frame", ([, text]) => {
  expect(read(text)).toMatchObject([{ isPanic: true, text: "boom", place: "/build/internal/controller/db.go:42" }]);
});

test.for([
  [
    "Rust",
    "thread 'tokio-runtime-worker' panicked at src/db.rs:7:5:\nno size\nnote: run with `RUST_BACKTRACE=1`",
    { isPanic: true, text: "no size", place: "src/db.rs:7" },
  ],
  [
    "Python",
    `[2026-01-01 00:00:00,000] kopf.objects [ERROR   ] [ns/db] Handler 'create' failed.
Traceback (most recent call last):
  File "/app/handlers.py", line 3, in create
    size(spec)
  File "/app/sizes.py", line 9, in size
    return spec["size"]
  File "/venv/lib/python3.11/site-packages/kopf/dicts.py", line 1, in __getitem__
KeyError: 'size'`,
    { isPanic: false, text: "[ns/db] Handler 'create' failed.: KeyError: 'size'", place: "/app/sizes.py:9" },
  ],
  [
    "Java",
    `12:00:00 ERROR Error during event processing
java.lang.NullPointerException: no spec
\tat java.base/java.util.Objects.requireNonNull(Objects.java:1)
\tat com.example.DbReconciler.reconcile(DbReconciler.java:31)`,
    { text: "Error during event processing: java.lang.NullPointerException: no spec", place: "DbReconciler.java:31" },
  ],
])("a trace in %s has the user's own frame", ([, text, error]) => {
  expect(read(text)).toMatchObject([error]);
});

test("repeats are counted, for each namespace, and a logged error's trace is not its place", () => {
  const line = (namespace, id) =>
    `${id}\tERROR\tReconciler error\t{"namespace": "${namespace}", "error": "try ${id}"}\n${goTrace}`;
  expect(read([line("a", 1001), line("b", 1002), line("a", 1003)].join("\n"))).toMatchObject([
    { namespace: "b", count: 1, place: undefined },
    { namespace: "a", count: 2 },
  ]);
});

test("any error text comes back from any format", () => {
  const formats = [
    (error) => JSON.stringify({ level: "error", msg: "m", error }),
    (error) => `1\tERROR\tm\t${JSON.stringify({ error })}`,
    (error) => `E0101 00:00:00.000000 1 a.go:1] "m" err=${JSON.stringify(error)}`,
    (error) => `level=ERROR msg=m err=${JSON.stringify(error)}`,
  ];
  forAll(fc.constantFrom(...formats), awkwardText, (format, text) => {
    const error = `e${text.replaceAll("\x9b", "")}`;
    expect(read(format(error))).toMatchObject([{ text: `m: ${error}` }]);
  });
});
