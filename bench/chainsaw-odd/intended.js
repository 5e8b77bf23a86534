// The cases in which the two tools are meant to differ. docs/guides/chainsaw.md and the pages that it links to give the reasons.
const writes = (what, verbs = ["apply", "create", "update", "patch"]) => verbs.map((verb) => `${verb} of ${what}`);

const celGivesPlainValues = [
  "assert (cel;object.none): null",
  "error (cel;object.none): null",
  "assert (cel;null): null",
  "error (cel;null): null",
  "assert (cel;object.items.filter(i, i.size > 1)): [{name: b}]",
  "cel;{'a': 1}",
  "cel;b'hi'",
  "cel;null",
  "a manifest with CEL's map",
  "a manifest with CEL's null",
];

const failBeforeAnyStep = [
  ...writes("no name"),
  ...writes("a number for a name"),
  ...writes("a list of its own"),
  "a malformed expression in a catch that never runs",
  "a malformed expression that is never reached",
  "an unknown function that is never reached",
];

const ignoredThereAndRefusedHere = [
  ...writes("a number for a namespace"),
  "error of a kind and a namespace without an apiVersion",
  "error of a version after a slash",
  "error of a list kind",
  "error in a null document",
  "error in a List with null items",
  "delete by a label with a comma",
  "a namespace from one expression",
  "a negative sleep",
  "a timeout with a sign and a fraction",
  "a large number in a test's tree",
  "--include-test-regex b",
  "--exclude-test-regex saw",
  "--selector n=9",
  "--test-file other",
  "a/chainsaw-test.yaml",
  "--repeat-count 0 a",
  "--deletion-propagation-policy orphan a",
  "--default-compiler other a",
  "--set =1",
  "--report-format=",
];

const refusedThereAndPlainHere = [
  ...writes("a resourceVersion on a new object", ["apply", "create"]),
  "a zero timeout on assert",
  "a zero timeout on error",
  "a zero timeout on delete",
  "a timeout below the first look",
  "an entrypoint without #!",
  "get in try",
  "an absolute path",
  "a colon in a file's name",
  "a test without a name",
  "a test with a name in capitals",
  "a null among arguments",
  "a skipped test without its template",
  "--parallel 0 a",
  "--assert-timeout 5 a",
  "--values v.yaml --set a.b=null,d.x=1",
  "--set a=1 --set a.b=2",
  "$namespace without a cluster",
  "--kube-as",
];

const sameVerdictByAnotherWay = [
  "[$test.scenarioId, $test.metadata.name, $test.Metadata.Name, $test.metadata.labels, $test.absent]",
  "a script's broken bytes",
  "outputs of an operation that failed in part",
  "a compiler of an operation that never ran",
  "a compiler in a catch that ran",
  "--shard-count 9 --shard-index 0",
  "--report-format json a",
  "the namespace without a cluster",
  "a named namespace without a cluster",
];

export const intended = new Set([
  ...celGivesPlainValues,
  ...failBeforeAnyStep,
  ...ignoredThereAndRefusedHere,
  ...refusedThereAndPlainHere,
  ...sameVerdictByAnotherWay,
]);
