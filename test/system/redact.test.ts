import fc from "fast-check";
import { expect, test } from "vitest";
import { redact } from "../../src/system/redact.ts";

// Put together at run time, so that secret scanners pass over this file.
const body = "a1B2c3D4".repeat(5);
const pem = (edge) => `-----${edge} RSA ${"PRIVATE"} KEY-----`;

test.each([
  [`use ghp_${body} here`, "use [redacted] here"],
  [`key sk-ant-api03-${body}.`, "key [redacted]."],
  [`sk_live_${body}`, "[redacted]"],
  [`AKIA${"Q7".repeat(8)}`, "[redacted]"],
  [`AIza${body}`, "[redacted]"],
  [`xoxb-1234-${body}`, "[redacted]"],
  [`eyJ${body}.eyJ${body}.${body}`, "[redacted]"],
  [`{"output":"line\\nghp_${body}"}`, '{"output":"line\\n[redacted]"}'],
  ["postgres://app:s3cr@t@db/app", "postgres://app:[redacted]@db/app"],
  [`curl -H 'Authorization: Bearer ${body}' x`, "curl -H 'Authorization: Bearer [redacted]' x"],
  ["curl -u me:letmein https://example.com", "curl -u me:[redacted] https://example.com"],
  ["PASSWORD=letmein npm start", "PASSWORD=[redacted] npm start"],
  ['{"password": "correct horse"}', '{"password": "[redacted]"}'],
  ['{\\"password\\": \\"hunter22\\"}', '{\\"password\\": \\"[redacted]\\"}'],
  [`aws_secret_access_key = ${body}`, "aws_secret_access_key = [redacted]"],
  [`AWS_SECRET_ACCESS_KEY=/${body}`, "AWS_SECRET_ACCESS_KEY=[redacted]"],
  [`API_TOKEN=${body.repeat(10)} go`, "API_TOKEN=[redacted] go"],
  [`password: \`${body}\``, "password: `[redacted]`"],
  [`deploy --token ${body}`, "deploy --token [redacted]"],
  ["the password is hunter22", "the password is [redacted]"],
  ["mysql -u root -phunter22 app", "mysql -u root -p[redacted] app"],
  [`${pem("BEGIN")}\n${body}\n${body}==\n${pem("END")}\nafter`, "[redacted]\nafter"],
  [`${pem("BEGIN")}\n${body}\n\nThe rest was cut.`, "[redacted]\n\nThe rest was cut."],
])("hides the secret in %s", (text, expected) => {
  expect(redact(text)).toBe(expected);
  expect(redact(expected)).toBe(expected);
});

test.each([
  "commit 89e1234f0c1d2e3f4a5b6c7d8e9f0a1b2c3d4e5f",
  "id 0eddb550-1066-4a04-810e-2c28f39dc245",
  "sha256: 9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08",
  "The token: expired, so the password is wrong.",
  "const secret = readSecret(); token = process.env.TOKEN_2",
  "PASSWORD=$DB_PASSWORD and API_TOKEN=<your token>",
  "password: string",
  "max_tokens=4096, MAX_TOKEN=4096, SHOULD_PASS=true",
  "Refresh the token: src/auth/token2.ts:41",
  "task-manager-with-a-very-long-name and risk-assessment-of-everything",
  "ssh://git@example.com:22/app and http://localhost:3000/@me",
  "Use Bearer authentication-with-rotation",
])("leaves %s alone", (text) => {
  expect(redact(text)).toBe(text);
});

test("redacting twice changes nothing more", () => {
  const piece = fc.constantFrom("password", "TOKEN", "=", ": ", '"', "'", " ", "\n", body, "ghp_", "://a:", "@h", "x1");
  fc.assert(
    fc.property(fc.array(piece, { maxLength: 12 }), (pieces) => {
      const once = redact(pieces.join(""));
      expect(redact(once)).toBe(once);
    }),
    { seed: 1, numRuns: 3000 },
  );
});
