package gate

import (
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/mcpgate/mcpgate/finding"
	"github.com/mcpgate/mcpgate/internal/testkit"
	"github.com/mcpgate/mcpgate/internal/workspace"
	"github.com/mcpgate/mcpgate/lock"
)

func sideOf(t *testing.T, manifest string) *Side {
	t.Helper()
	dir := t.TempDir()
	testkit.Write(t, filepath.Join(dir, lock.ManifestName), "version: \"1\"\n"+manifest)
	side, err := Load(workspace.Dir(dir), lock.ManifestName)
	if err != nil {
		t.Fatal(err)
	}
	return side
}

func idsOf(in Input, rule *finding.Rule) (ids []string) {
	in.Suite, in.Offline = Verify, true
	for _, f := range Run(in).Findings {
		if f.Rule == rule && f.Level == finding.Error {
			ids = append(ids, f.ID)
		}
	}
	return ids
}

// A key that is added to the policy fails here until strictest knows which way it loosens.
func TestEveryPolicyKeyCanBeLoosened(t *testing.T) {
	// Each goes from the strictest to the loosest. "" is the key's absence.
	ladders := map[string][]string{
		"cedar": {"protect.cedar", ""}, "context": {"{tier: low}", "{tier: high}"}, "ledger": {"", "false"},
		"requireHook": {"true", ""}, "blockOnScoreDrop": {"true", "false"}, "blockInstallScripts": {"true", ""},
		"checkShadowing": {"true", ""}, "frozen": {"true", ""}, "requireProvenance": {"true", ""},
		"minTrustScore": {"60", "10", ""}, "minReleaseAgeHours": {"48", "1", ""}, "allowUrlServers": {"false", "", "true"},
		"maxSeverity": {"none", "medium", "", "high"}, "allow": {"[]", "[a]", "[a, b]", ""}, "deny": {"[a, b]", "[b]", ""},
		"confine": {"required", "true", ""},
	}
	for field := range reflect.TypeFor[lock.Policy]().Fields() {
		key, _, _ := strings.Cut(field.Tag.Get("yaml"), ",")
		if ladders[key] == nil {
			t.Errorf("policy.%s is not covered", key)
		}
		with := func(value string) *Side {
			if value == "" {
				return sideOf(t, "")
			}
			return sideOf(t, fmt.Sprintf("policy: {%s: %s}", key, value))
		}
		for i := 1; i < len(ladders[key]); i++ {
			strict, loose := with(ladders[key][i-1]), with(ladders[key][i])
			in := Input{Base: strict, Head: loose}
			if got := idsOf(in, finding.PolicyLoosened); !slices.Equal(got, []string{key}) {
				t.Errorf("%s, step %d: loosened = %q", key, i, got)
			}
			if got := in.InEffect(); !reflect.DeepEqual(got, strict.Manifest.Policy) {
				t.Errorf("%s, step %d: the policy in effect is %+v, want the base's", key, i, got)
			}
			if in.Approved = true; !reflect.DeepEqual(in.InEffect(), loose.Manifest.Policy) || idsOf(in, finding.PolicyLoosened) != nil {
				t.Errorf("%s, step %d: approval has no effect", key, i)
			}
			if got := idsOf(Input{Base: loose, Head: strict}, finding.PolicyLoosened); got != nil && key != "context" {
				t.Errorf("%s, step %d: tightening is reported", key, i)
			}
		}
	}
}

func TestServerLoosening(t *testing.T) {
	for _, c := range []struct{ policy, base, head, want string }{
		{"", "a: {npm: a}", "a: {npm: a, guard: false}", "guard"},
		{"", "a: {npm: a, guard: false}", "a: {npm: a, guard: false}", ""},
		{"", "a: {npm: a}", "renamed: {npm: a, allowScripts: true}", "allowScripts"},
		{"", "a: {npm: a, confine: required}", "a: {npm: a, confine: true}", "confine"},
		{"", "a: {npm: a, confine: true}", "a: {npm: a}", "confine"},
		{"confine: true", "a: {npm: a, confine: true}", "a: {npm: a}", ""},
		{"confine: true", "", "a: {npm: a, confine: false}", "confine"},
		{"confine: true", "a: {npm: a}", "a: {npm: a, permissions: {write: [x]}}", "permissions.write"},
		{"", "a: {npm: a, permissions: {read: [x]}}", "a: {npm: a, permissions: {read: [x, z]}}", "permissions.read"},
		{"", "a: {npm: a, permissions: {write: [x]}}", "a: {npm: a, permissions: {read: [x]}}", ""},
		{"confine: true", "a: {npm: a}", "a: {npm: a, permissions: {read: [docs]}}", ""},
		{"confine: true", "a: {npm: a, permissions: {read: [docs]}}", "a: {npm: a}", "permissions.read"},
		{"confine: true", "a: {npm: a, permissions: {read: []}}", "a: {npm: a, permissions: {read: [~/x]}}", "permissions.read"},
		{"confine: true", "a: {npm: a, permissions: {write: [out]}}", "a: {npm: a, permissions: {write: [out/x]}}", ""},
		{"confine: true", "a: {npm: a, permissions: {write: [out]}}", "a: {npm: a, permissions: {write: [out/../src]}}", "permissions.write"},
		{"confine: true", "a: {npm: a}", "a: {npm: a, permissions: {read: ['${NOTES}']}}", "permissions.read"},
		{"", "a: {npm: a, permissions: {network: false}}", "a: {npm: a}", "permissions.network"},
		{"", "", "a: {npm: a, confine: true, permissions: {write: [x]}}", ""},
	} {
		with := func(server string) *Side {
			return sideOf(t, fmt.Sprintf("policy: {%s}\nservers: {%s}", c.policy, server))
		}
		if got := strings.Join(idsOf(Input{Base: with(c.base), Head: with(c.head)}, finding.ServerLoosened), " "); got != c.want {
			t.Errorf("%s to %s: loosened = %q, want %q", c.base, c.head, got, c.want)
		}
	}
}
