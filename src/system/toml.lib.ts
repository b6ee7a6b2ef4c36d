export { parse, patch } from "@decimalturn/toml-patch";
