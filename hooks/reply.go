package hooks

// A Reply is what a hook prints and exits with. The zero value is every client's neutral reply: its
// own permission prompt still runs, which an explicit "allow" would skip.
type Reply struct {
	Stdout, Stderr string
	Code           int
}

// Denied is the exit code of a denial. Only with text on stderr does every client obey it.
const Denied = 2

// Deny stops the call, and gives the agent the reason. After a call it only reports the reason,
// since there exit code 2 would replace a result whose effects have happened.
func (e *Event) Deny(reason string) Reply {
	reply := Reply{Stderr: reason + "\n"}
	if e.Phase != Before {
		return reply
	}
	reply.Stdout = e.verdict("deny", reason)
	// Copilot passes a reason on only from a hook that succeeds.
	if e.Client != Copilot {
		reply.Code = Denied
	}
	return reply
}

// CanAsk reports whether the client can put the call to the user. Codex, for one, runs it instead.
func (e *Event) CanAsk() bool {
	switch e.Client {
	case ClaudeCode, Copilot, VSCode, Gemini:
		return true
	case Cursor:
		return e.Name == "beforeShellExecution" || e.Name == "beforeMCPExecution"
	}
	return false
}

// Ask puts the call to the user. It needs [Event.CanAsk].
func (e *Event) Ask(reason string) Reply { return Reply{Stdout: e.verdict("ask", reason)} }

// verdict has only the client's own keys, since Codex ignores a reply that has any other.
func (e *Event) verdict(decision, reason string) string {
	verdict, why := quote(decision), quote(reason)
	flat := object{{"permissionDecision", verdict}, {"permissionDecisionReason", why}}
	switch e.Client {
	case Windsurf, OpenCode:
		return ""
	case Gemini:
		return line(object{{"decision", verdict}, {"reason", why}})
	case Cursor:
		return line(object{{"permission", verdict}, {"user_message", why}, {"agent_message", why}, {"userMessage", why}})
	case Copilot:
		return line(append(flat, specific("PreToolUse", flat)))
	}
	return line(object{specific("PreToolUse", flat)})
}

// Warn adds a warning to the result of a call, and leaves the result as it is.
func (e *Event) Warn(warning string) Reply {
	why := quote(warning)
	context := object{{"additionalContext", why}}
	switch e.Client {
	case Windsurf, OpenCode:
		return Reply{Stdout: warning + "\n"}
	case Cursor:
		return Reply{Stdout: line(object{{"additional_context", why}})}
	case Copilot:
		return Reply{Stdout: line(context)}
	}
	return Reply{Stdout: line(object{{"systemMessage", why}, specific(e.Name, context)})}
}

func specific(event string, fields object) member {
	return member{"hookSpecificOutput", append(object{{"hookEventName", quote(event)}}, fields...).json()}
}

func line(o object) string { return string(o.json()) + "\n" }
