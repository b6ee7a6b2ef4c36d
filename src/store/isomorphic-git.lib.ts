export { hashBlob, writeCommit, writeObject } from "isomorphic-git";
