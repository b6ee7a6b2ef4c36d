// Real git servers on loopback.
import { execFileSync, spawn } from "node:child_process";
import { chmodSync, copyFileSync, mkdirSync } from "node:fs";
import { createServer } from "node:http";
import { createServer as createTcpServer } from "node:net";
import { userInfo } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { findProgram, writeFiles } from "../support/sandbox.ts";

async function listen(server) {
  const sockets = new Set();
  server.on("connection", (socket) =>
    sockets.add(socket.on("error", () => {}).on("close", () => sockets.delete(socket))),
  );
  await new Promise((listening) => server.listen(0, "127.0.0.1", listening));
  onTestFinished(() => {
    for (const socket of sockets) socket.destroy();
    server.close();
  });
  return { port: server.address().port, sockets };
}

/** Takes connections, and never says a word. */
export const startSilentServer = () => listen(createTcpServer((socket) => socket.resume()));

/** `git http-backend` behind basic authentication, serving the repositories in the sandbox's root. */
export async function startHttpServer(sandbox, credentials) {
  const server = createServer(async (request, response) => {
    if (request.headers.authorization !== `Basic ${btoa(credentials)}`)
      return response.writeHead(401, { "www-authenticate": 'Basic realm="git"' }).end();
    const [path, query = ""] = request.url.split("?");
    const env = {
      ...sandbox.env,
      GIT_PROJECT_ROOT: sandbox.root,
      GIT_HTTP_EXPORT_ALL: "1",
      REMOTE_USER: "user",
      PATH_INFO: path,
      QUERY_STRING: query,
      REQUEST_METHOD: request.method,
      CONTENT_TYPE: request.headers["content-type"],
      HTTP_CONTENT_ENCODING: request.headers["content-encoding"],
      GIT_PROTOCOL: request.headers["git-protocol"],
    };
    const backend = spawn("git", ["http-backend"], { env });
    request.pipe(backend.stdin.on("error", () => {}));
    const output = Buffer.concat(await backend.stdout.toArray());
    const end = output.indexOf("\r\n\r\n");
    const { Status = "200", ...headers } = Object.fromEntries(
      output
        .toString("latin1", 0, end)
        .split("\r\n")
        .map((line) => line.split(": ")),
    );
    response.writeHead(Number.parseInt(Status, 10), headers).end(output.subarray(end + 4));
  });
  return `http://127.0.0.1:${(await listen(server)).port}`;
}

const NOBODY = { uid: 65534, gid: 65534 };

/** An unprivileged sshd with a repository of its own. It accepts the key `known`, and not `unknown`. */
export async function startSshServer(sandbox) {
  const folder = join(sandbox.root, "sshd");
  mkdirSync(folder);
  for (const key of ["host", "known", "unknown"])
    execFileSync("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-f", join(sandbox.root, key)]);
  for (const file of ["host", "known.pub"]) copyFileSync(join(sandbox.root, file), join(folder, file));
  execFileSync("git", ["init", "-q", "--bare", join(folder, "state.git")], { env: sandbox.env });
  const free = createTcpServer();
  const { port } = await listen(free);
  await new Promise((closed) => free.close(closed));
  const settings = [
    `ListenAddress 127.0.0.1:${port}`,
    `HostKey ${folder}/host`,
    `AuthorizedKeysFile ${folder}/known.pub`,
  ];
  settings.push(
    "PidFile none",
    "StrictModes no",
    "PasswordAuthentication no",
    "KbdInteractiveAuthentication no",
    "PermitUserRC no",
    `SetEnv HOME=${folder}`,
  );
  writeFiles(folder, { config: `${settings.join("\n")}\n` });

  // Root becomes an ordinary user, whose account is known only inside a mount namespace of the server's own.
  const isRoot = process.getuid() === 0;
  const sshd = ["/usr/sbin/sshd", "-D", "-e", "-f", join(folder, "config")];
  let command = sshd;
  if (isRoot) {
    writeFiles(folder, { passwd: `git:*:${NOBODY.uid}:${NOBODY.gid}::${folder}:/bin/sh\n` });
    chmodSync(sandbox.root, 0o711);
    execFileSync("chown", ["-R", `${NOBODY.uid}:${NOBODY.gid}`, folder]);
    const script = `mount --bind "$0" /etc/passwd && exec setpriv --reuid ${NOBODY.uid} --regid ${NOBODY.gid} --clear-groups "$@"`;
    command = ["unshare", "--mount", "sh", "-c", script, join(folder, "passwd"), ...sshd];
  }
  const server = spawn(command[0], command.slice(1), { env: { PATH: "/usr/sbin:/usr/bin:/sbin:/bin" } });
  onTestFinished(() => server.kill());
  let log = "";
  await new Promise((listening, failed) => {
    server.stderr.on("data", (text) => {
      log += text;
      if (log.includes("Server listening")) listening();
    });
    server.on("error", failed).on("exit", () => failed(new Error(`sshd ended: ${log}`)));
  });
  const options = `-F /dev/null -o IdentitiesOnly=yes -o IdentityAgent=none -o StrictHostKeyChecking=accept-new -o UserKnownHostsFile=${sandbox.root}/known_hosts`;
  return {
    url: `ssh://${isRoot ? "git" : userInfo().username}@127.0.0.1:${port}${folder}/state.git`,
    sshWith: (key) => `${findProgram("ssh")} ${options} -i ${join(sandbox.root, key)}`,
  };
}
