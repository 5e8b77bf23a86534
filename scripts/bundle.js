// Builds by the current folder's tsdown.config.js. tsdown's own command would add a notice about Node.js 20 to every demo.
import { build } from "tsdown";

await build({ logLevel: "error" });
