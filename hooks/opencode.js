// Written by 'mcpgate hooks install'. It hands each of OpenCode's tool calls to 'mcpgate hook'.
import { execFile } from "node:child_process"

// Whether a machine without mcpgate is refused every call.
const required = false

export const Mcpgate = async ({ directory }) => {
  const hook = (event, call, fields) =>
    new Promise((resolve) => {
      const child = execFile("mcpgate", ["hook"], { cwd: directory, timeout: 30000 }, (error, stdout, stderr) =>
        resolve({ error, stdout, stderr }),
      )
      child.stdin?.on("error", () => {}) // the callback reports a hook that did not start
      child.stdin?.end(
        JSON.stringify({
          hook_event_name: event,
          session_id: call.sessionID,
          tool_use_id: call.callID,
          cwd: directory,
          tool_name: call.tool,
          ...fields,
        }),
      )
    })
  let told = false
  return {
    "tool.execute.before": async (call, { args }) => {
      const { error, stderr } = await hook("tool.execute.before", call, { tool_input: args })
      if (error?.code === "ENOENT") {
        const notice = "NOTICE"
        if (required) throw new Error(notice)
        if (!told) console.error(notice)
        told = true
      } else if (error) {
        throw new Error(stderr.trim() || `mcpgate denied the call: ${error.message}`)
      }
    },
    "tool.execute.after": async (call, result) => {
      const { stdout } = await hook("tool.execute.after", call, { tool_input: call.args, tool_response: result })
      if (!stdout) return
      if (Array.isArray(result?.content)) result.content.push({ type: "text", text: stdout })
      else if (typeof result?.output === "string") result.output += "\n\n" + stdout
    },
  }
}
