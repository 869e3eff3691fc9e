package hookserver

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpgate/mcpgate/finding"
	"github.com/mcpgate/mcpgate/internal/enforce"
	"github.com/mcpgate/mcpgate/internal/safefile"
	"github.com/mcpgate/mcpgate/internal/text"
	"github.com/mcpgate/mcpgate/internal/workspace"
	"github.com/mcpgate/mcpgate/policy"
)

// Open returns the enforcer for protect-mcp's serve flags, with that command's defaults. config is
// the path of its JSON settings, or "".
func Open(start string, flags enforce.Flags, config string) (*enforce.Enforcer, error) {
	key, err := configuredKey(config)
	if err != nil {
		return nil, err
	}
	const gatewayKey = "keys/gateway.json"
	if _, err := os.Stat(filepath.Join(start, gatewayKey)); err == nil {
		key = cmp.Or(key, gatewayKey)
	}
	flags.Key = cmp.Or(flags.Key, os.Getenv("PROTECT_MCP_KEY"), key)
	e, err := flags.Open(start)
	if err != nil || flags.Policy != "" || os.Getenv("PROTECT_MCP_POLICY") != "" {
		return e, err
	}
	if _, err := workspace.Find(start); err == nil && e.PolicyDigest() != policy.NoDigest {
		return e, nil
	}
	for _, flags.Policy = range []string{"cedar", "policies", "."} {
		if _, err := policy.ReadPath(filepath.Join(start, flags.Policy)); err == nil {
			return flags.Open(start)
		}
	}
	return e, nil
}

// configuredKey returns the key file that protect-mcp's JSON settings name. Their rules are
// refused, since a server that ignored them would allow what its owner had blocked.
func configuredKey(config string) (string, error) {
	if config == "" {
		return "", nil
	}
	data, err := safefile.Read(config)
	if err != nil {
		return "", err
	}
	var settings struct {
		Tools   map[string]map[string]jsontext.Value `json:"tools"`
		Signing struct {
			KeyPath string `json:"key_path"`
		} `json:"signing"`
	}
	if err := text.Unmarshal(data, &settings); err != nil {
		return "", finding.BadInput(finding.Span{File: config}, "not protect-mcp's JSON settings: "+err.Error(), "give a Cedar policy with --cedar")
	}
	for _, tool := range slices.Sorted(maps.Keys(settings.Tools)) {
		if len(settings.Tools[tool]) > 0 {
			return "", finding.BadInput(finding.Span{File: config}, fmt.Sprintf("it has a rule for the tool %q, and mcpgate enforces only Cedar", tool),
				`remove "tools"; "block" becomes forbid (principal, action, resource == Tool::"NAME"); and "require_approval" the same with @ask`)
		}
	}
	return settings.Signing.KeyPath, nil
}
