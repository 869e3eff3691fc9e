package registry

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"pgregory.net/rapid"

	"github.com/mcpgate/mcpgate/internal/testkit"
	"github.com/mcpgate/mcpgate/lock"
)

// best describes the artifact that would be locked, or why there is none.
func best(l *Listing) string {
	artifacts, refused := l.Artifacts()
	if len(artifacts) == 0 {
		return errors.Join(refused...).Error()
	}
	a := artifacts[0]
	description := strings.Join(strings.Fields(fmt.Sprintln(a.RegistryType, a.Identifier, a.URL, a.PackageVersion, a.Bin)), " ")
	if a.Listing != nil {
		inputs, _ := json.Marshal(a.Listing.Inputs, json.Deterministic(true))
		description += " " + string(inputs)
	}
	return description
}

func TestRealListings(t *testing.T) {
	var page struct {
		Servers []*Listing `json:"servers"`
	}
	recorded := testkit.Read(t, testkit.Shared(t, "data/services/mcp-registry/list-varied.json"))
	if err := json.Unmarshal(recorded, &page); err != nil {
		t.Fatal(err)
	}
	want := map[string]string{
		"mcpcap":                  "pypi mcpcap 0.4.4",
		"brave":                   `{"Authorization":"Bearer ${MCP_BRAVE_SMITHERY_API_KEY}"}`,
		"linear":                  "linear.app/mcp",
		"codescene-mcp-server":    `"--mount" would give the container files`,
		"QueryWeaver":             "listens on a port",
		"com.glean/mcp":           "no package and no remote",
		"azure":                   `npm @azure/mcp 2.0.0-beta.6 {"args":["server","start"]}`,
		"postman-mcp-server":      `2.5.1 {"env":{"POSTMAN_API_KEY":{"required":true,"secret":true}}}`,
		"docs-mcp":                "url https://",
		"com.stripe/mcp":          "url https://",
		"com.supabase/mcp":        `0.5.9 {"env":`,
		"chrome-devtools-mcp":     "npm chrome-devtools-mcp 0.10.2",
		"brave-search-mcp-server": "BRAVE_API_KEY",
		"mcp-server-commands":     "npm @agent-infra/mcp-server-commands latest",
		"excalidraw-mcp":          `["--diagram","${MCP_EXCALIDRAW_MCP_DIAGRAM}"]`,
		"florentine-ai/mcp":       `@latest" would run another version`,
		"github-mcp-server":       `"${MCP_GITHUB_MCP_SERVER_AUTHORIZATION}"`,
		"terraform-mcp-server":    `oci docker.io/hashicorp/terraform-mcp-server 0.3.3 {"env":{"ENABLE_TF_OPERATIONS":{"default":"false"}`,
		"cookwith-mcp":            "no package and no remote",
		"root-mcp":                `"--network" would change how the container is cut off`,
		"mirror-mcp":              `@latest" would run another version`,
		"context7":                `{"CONTEXT7_API_KEY":{"secret":true}}`,
		"mcp-learning":            "listens on a port",
	}
	for _, l := range page.Servers {
		part := ""
		for suffix, text := range want {
			if strings.HasSuffix(l.Name, suffix) {
				part = text
			}
		}
		if got := best(l); part == "" || !strings.Contains(got, part) || l.Published.IsZero() || l.Status == "" {
			t.Errorf("%s (%s, %s) gives %s, want %s", l.Name, l.Status, l.Published, got, part)
		}
	}
}

func listing(t rapid.TB, fields string) *Listing {
	l := &Listing{}
	if err := json.Unmarshal([]byte(`{"server":{"name":"a.b/c",`+fields+`}}`), l); err != nil {
		t.Fatal(err)
	}
	return l
}

func TestListedPackages(t *testing.T) {
	const npm, pypi, oci = `"registryType":"npm","identifier":"a",`, `"registryType":"pypi","identifier":"a",`, `"registryType":"oci","identifier":"a:1",`
	for fields, want := range map[string]string{
		npm + `"environmentVariables":[{"name":"PORT","default":3000,"isRequired":"true"}]`:                                    `{"PORT":{"required":true,"default":"3000"}}`,
		npm + `"environmentVariables":[{"name":"NODE_OPTIONS","value":"--require x"}]`:                                         "can load code",
		npm + `"packageArguments":[{"value":"${file:/etc/passwd}"},{"name":"v","format":"boolean","default":true}]`:            `["$${file:/etc/passwd}","-v"]`,
		npm + `"runtimeArguments":[{"name":"--package","value":"b"}]`:                                                          `"b" is not one`,
		pypi + `"runtimeArguments":[{"name":"--from","value":"a"},{"value":"serve"}]`:                                          "pypi a serve",
		pypi + `"runtimeArguments":[{"name":"--with","value":"b"}]`:                                                            "code that is not locked",
		oci + `"runtimeArguments":[{"name":"-e","value":"TOKEN={t}","variables":{"t":{"isSecret":true}}}]`:                     `oci a 1 {"env":{"TOKEN":{"secret":true}}}`,
		oci + `"runtimeArguments":[{"name":"-e"},{"name":"--privileged","isRequired":true}]`:                                   "cut off",
		`"registryType":"npm","identifier":"--registry=x"`:                                                                     "not the name",
		`"registryType":"mcpb","identifier":"https://example.com/a.mcpb","transport":{"type":"stdio"},"runtimeArguments":null`: "only npm, pypi and oci",
	} {
		if got := best(listing(t, `"packages":[{`+fields+`}]`)); !strings.Contains(got, want) {
			t.Errorf("%s gives %s, want %s", fields, got, want)
		}
	}
}

func TestAPackageOfAnotherRegistryIsRefused(t *testing.T) {
	const npm = "npmjs"
	for place, public := range map[string]bool{
		"npm ":                                  true,
		"npm https://registry." + npm + ".org/": true,
		"npm " + strings.ToUpper(npm) + ".com":  true,
		"npm https://" + npm + ".internal":      false,
		"npm https://npm.example":               true,
		"pypi https://pypi.org/simple":          true,
		"npm https://npm.acme.test":             false,
		"npm https://npmjs.acme.test":           false,
		"npm https://npmjs.example@acme.test":   false,
		"npm https://pypi.org":                  false,
		"npm %":                                 false,
		"pypi https://test.pypi.org":            false,
		"pypi https://pypi.org.acme.test":       false,
	} {
		kind, address, _ := strings.Cut(place, " ")
		got := best(listing(t, fmt.Sprintf(`"packages":[{"registryType":%q,"identifier":"a","registryBaseUrl":%q}]`, kind, address)))
		if public && got != kind+" a" || !public && !strings.Contains(got, "not the public registry") {
			t.Errorf("%s gives %s", place, got)
		}
	}
}

func TestAListingReadsOnlyItsOwnVariables(t *testing.T) {
	pieces := []string{"$", "{", "}", "${", "TOKEN", "x", "file:", "userHome", ":-"}
	testkit.Property(t, func(t *rapid.T) {
		draw := func() string {
			return strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 8).Draw(t, "text"), "")
		}
		input := fmt.Sprintf(`[{"name":"N%s=","isRequired":true,"value":%q,"default":%q,"variables":{"x":{"default":%q}}}]`, draw(), draw(), draw(), draw())
		artifacts, _ := listing(t, `"remotes":[{"type":"sse","url":"https://example.com/`+draw()+`","headers":`+input+`}],
			"packages":[{"registryType":"npm","identifier":"a","packageArguments":`+input+`}]`).Artifacts()
		for _, a := range artifacts {
			for _, part := range (&lock.Pinned{Artifact: a, Inputs: a.Listing.Inputs}).References() {
				if part.Scope != lock.Environment || !strings.HasPrefix(part.Name, "MCP_C_") {
					t.Fatalf("the listing reads %s", part)
				}
			}
		}
	})
}
