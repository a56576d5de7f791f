
import { spawn } from "node:child_process"

// OpenCode goes on if a plugin fails to load, and stops a call only if a callback throws.
const send = (directory, payload) =>
  new Promise((resolve) => {
    let reason = ""
    const hook = spawn(command[0], command.slice(1), { cwd: directory, stdio: ["pipe", "ignore", "pipe"], timeout, killSignal: "SIGKILL" })
    hook.on("error", () => resolve(missing))
    hook.on("close", (status) => resolve(status === 0 ? "" : reason.trim() || missing))
    hook.stderr.setEncoding("utf8").on("data", (text) => (reason += text))
    hook.stdin.on("error", () => {})
    hook.stdin.end(JSON.stringify({ ...payload, cwd: directory }))
  }).catch(() => missing)

export const Guard = async ({ directory }) => ({
  "tool.execute.before": async (call, { args }) => {
    const reason = await send(directory, { ...call, args, hook_event_name: "tool.execute.before" })
    if (reason) throw new Error(reason)
  },
  "tool.execute.after": async (call, result) => {
    await send(directory, { ...call, exit: result?.metadata?.exit, failed: result?.isError, hook_event_name: "tool.execute.after" })
  },
})
