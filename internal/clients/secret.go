package clients

import (
	"fmt"
	"strings"

	"github.com/mcpgate/mcpgate/finding"
	"github.com/mcpgate/mcpgate/internal/detect"
	"github.com/mcpgate/mcpgate/lock"
)

// A Secret is the place of a literal secret in an entry. It holds no part of the secret.
type Secret struct {
	// Kind reads well after "a literal". Where is the field, with the key or option in it.
	Kind, Where string
	Span        finding.Span
	// Step says how to move it out of the file.
	Step string
}

// Secrets returns the literal secrets in the entry, at most one for each value.
func (e *Entry) Secrets() []Secret {
	var secrets []Secret
	for _, v := range e.values() {
		found := detect.Secrets(v.name, v.Text)
		for _, part := range lock.ParseTemplate(v.Text) {
			if part.Default != nil {
				found = append(found, detect.Secrets(part.Name, *part.Default)...)
			}
		}
		if len(found) == 0 {
			continue
		}
		where, name := v.field, e.SecretVariable()
		if v.name != v.field && v.name != "" {
			where += " " + detect.Redact(v.name)
		}
		if v.field == e.Config.Clients[0].envKey && lock.IsVariableName(v.name) {
			name = v.name
		}
		step := fmt.Sprintf("set %s in your environment, and name it in env_vars or bearer_token_env_var in place of the value", name)
		if reference, err := e.Config.Clients[0].write(variable(name)); err == nil {
			step = fmt.Sprintf("set %s in your environment, and write %s in place of the value", name, reference)
		}
		secrets = append(secrets, Secret{Kind: found[0].Kind, Where: where, Span: e.Config.doc.Span(v.Node), Step: step})
	}
	return secrets
}

// SecretVariable returns a name for a variable that would hold a secret of the entry's.
func (e *Entry) SecretVariable() string {
	name := strings.TrimPrefix(lock.InputVariable(e.Name+"_TOKEN"), lock.InputVariable(""))
	if !lock.IsVariableName(name) {
		return "MCP_" + name
	}
	return name
}
