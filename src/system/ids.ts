/** No i, l, o or u, so that ids are hard to misread. */
const ALPHABET = "0123456789abcdefghjkmnpqrstvwxyz";

/** Unique, not secret: V8 seeds Math.random from the system, and node:crypto is slow to load. */
export const randomToken = (length: number): string =>
  Array.from({ length }, () => ALPHABET[Math.floor(Math.random() * ALPHABET.length)]).join("");

/** Eight characters keep a clash between offline clones unlikely at 100,000 records. */
export const newId = (prefix: string): string => `${prefix}-${randomToken(8)}`;

/** A quick 53-bit checksum, to notice that text changed. It is no defence against forgery. */
export function checksum(text: string): string {
  let low = 0x811c9dc5;
  let high = 0x9e3779b9;
  for (let index = 0; index < text.length; index++) {
    const unit = text.charCodeAt(index);
    low = Math.imul(low ^ unit, 0x01000193);
    high = Math.imul(high ^ unit, 0x5bd1e995) ^ (high >>> 15);
  }
  return ((low >>> 0) * 2 ** 21 + (high >>> 11)).toString(36).padStart(11, "0");
}
