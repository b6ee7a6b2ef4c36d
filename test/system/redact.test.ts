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
  "POSTGRES_PASSWORD: §",
  "DB_PASSWORD='$§'",
  'DB_PASSWORD="§.Rain"',
  "      - PGPASSWORD=§",
  "DB_PASSWORD_PROD=§",
  "RAILS_MASTER_KEY=§",
  "STRIPE_KEY=§",
  "PASSWORD=a&b,§",
  "spring.datasource.password = §",
  "password: §  # staging",
  "password: |\n  §",
  "- name: DB_PASSWORD\n  value: §",
  "'password' => '§',",
  "$config['db_pass'] = '§';",
  "define( 'DB_PASSWORD',   '§' );",
  'const password: string = "§";',
  'password := "§"',
  'source.setPassword("§");',
  "auth: { user: 'me', pass: '§' }",
  '{"clientSecret":"§"}',
  "<password>§</password>",
  '<Pass encoding="base64">§</Pass>',
  '<add key="SmtpPassword" value="§" />',
  "<key>Password</key>\n<string>§</string>",
  "Server=db;Uid=sa;Pwd=§;Database=app",
  "https://example.com/login?user=me&password=§&next=1",
  "app:§@tcp(db:3306)/app",
  "https://me@example.com:§@example.com/app.git",
  "CREATE USER app WITH PASSWORD '§';",
  "CREATE USER app IDENTIFIED BY '§';",
  "ENV DB_PASSWORD §",
  "requirepass §",
  "machine example.com login me password §",
  "//registry.example.com/:_authToken=§",
  "keytool -storepass § -list",
  "java -Ddb.password=§ -jar app.jar",
  "docker login -u me -p § example.com",
  "redis-cli -a § ping",
  "**Password:** §",
  "Password:\n§",
  "Username:\r\nme\r\nPassword: \r\n\r\n  §\r\nThanks",
  '"password":\n  "§",',
  "gh secret set DB_PASSWORD --body §",
  "gh secret set DEPLOY --repo me/app -b'Zr4x §' && echo done",
  "gh secret set DEPLOY \\\n  --body=§",
  "aws ssm put-parameter --name /app/db-password --type SecureString --value §",
  "netlify env:set DB_PASSWORD §",
  'dotnet user-secrets set "Db:Password" "§"',
  "| Password | § |",
  "The password for the admin user is §.",
  "Log in with password § and look",
  "Wrong password: § was refused",
])("hides the password in %j, and leaves the rest", (syntax) => {
  const redacted = redact(syntax.replace("§", "Tq7mLp0wZr4x"));

  expect(redacted).not.toMatch(/Tq7|Zr4x/);
  expect(redacted.endsWith(syntax.split("§")[1].replace(".Rain", ""))).toBe(true);
  expect(redact(redacted)).toBe(redacted);
});

test.each([
  "POSTGRES_PASSWORD: correcthorse",
  "password = hunter",
  "Password:\ncorrecthorse",
  "JWT_SECRET=my_secret",
  "DB_PASSWORD_PROD=summer.rain",
  'PASSWORD="my long password"',
  "the password is 'letmein'",
])("hides a password of plain letters in %j", (text) => expect(redact(text)).toContain("[redacted]"));

test.each([
  "Password:\nSorry, try again.",
  "password:\n  argon2id:\n    rounds: 3",
  "if not password:\n    return",
  "Password:\nUSER_ID=user1234",
  'gh secret set DB_PASSWORD --body "$DB_PASSWORD"',
  "gh secret set DB_PASSWORD < password.txt",
])("leaves what follows a label and is no value in %j", (text) => expect(redact(text)).toBe(text));

test.each([
  "token=",
  'password="',
  "password: ",
  "://a:",
  "curl ",
  "pass",
  "<private>",
  "-----BEGIN PRIVATE KEY-----",
  "eyJ",
])("half a megabyte of %j takes no quadratic time", (piece) => {
  const start = performance.now();
  redact(piece.repeat(500_000 / piece.length));
  // Linear work takes well under a second, and quadratic work takes minutes.
  expect(performance.now() - start).toBeLessThan(10_000);
});

test.each([
  "The password is sha256-hashed.",
  "connect(user=user, password=password)",
  "self.password = credentials",
  "--- PASS: TestIssue12345 (0.00s)",
  "# pass 120",
  "git switch sk-admin-dashboard-redesign-2",
  "docker run -v $PWD:/app node",
  "src/password.ts: 1x9k2m4q8r7t3w",
  "Pass `--force` to overwrite, or bypass=always",
  "PWD=/home/me/app",
  "POSTGRES_PASSWORD_FILE=/run/secrets/db",
  "Wrong password: try again",
  '{"password": "Enter your password"}',
  "password: {{ vault.db_password }}",
  "ghp_xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx",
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
