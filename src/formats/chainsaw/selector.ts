export { parseSelector } from "../../data/selector.ts";
