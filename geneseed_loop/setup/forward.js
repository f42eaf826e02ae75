// Written by `loop setup`, which replaces this file; `loop setup --remove` takes it out.
import { spawnSync } from "node:child_process";

const HOOK = __HOOK__;
const TOOLS = /^(__TOOLS__)$/;

function send(event) {
  const options = { input: JSON.stringify(event), encoding: "utf8", timeout: 20000 };
  const result = spawnSync(HOOK[0], HOOK.slice(1), options);
  if (result.status !== 0) throw new Error(result.stderr || String(result.error ?? "no answer"));
  return JSON.parse(result.stdout || "{}");
}

// The reason to refuse a tool call, if any. A gate that fails refuses only on a loop's branch.
function refusal(cwd, session, tool, input) {
  if (!TOOLS.test(tool)) return undefined;
  try {
    const event = { hook_event_name: "PreToolUse", cwd, session_id: session, tool_name: tool, tool_input: input };
    const answer = send(event).hookSpecificOutput;
    return answer?.permissionDecision === "deny" ? answer.permissionDecisionReason : undefined;
  } catch (error) {
    const head = spawnSync("git", ["symbolic-ref", "-q", "HEAD"], { cwd, encoding: "utf8" }).stdout ?? "";
    return head.startsWith("refs/heads/loop/") ? `The loop's gate failed: ${error.message}` : undefined;
  }
}
