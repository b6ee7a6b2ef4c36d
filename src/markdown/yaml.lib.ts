export { Document, isMap, isNode, isScalar, parseDocument, visit } from "yaml";
