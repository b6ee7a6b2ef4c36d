/** A file's text, which the build and Vitest both put in place of such an import. */
declare module "*?raw" {
  const text: string;
  export default text;
}
