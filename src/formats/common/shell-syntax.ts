/** For a pattern: programs that follow a pipe or `&&` so often that the operator before one is surely a shell's. */
export const usualPrograms = "e?grep|jq|yq|wc|awk|sed|head|tail|xargs|sort|tee|diff|base64|kubectl|oc|test|exit|false";
