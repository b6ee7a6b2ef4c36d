export { writeCommit, writeObject } from "isomorphic-git";
