package main

import (
	"regexp"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/rogpeppe/go-internal/testscript"

	"github.com/mcpgate/mcpgate/internal/testkit/fakeregistry"
	"github.com/mcpgate/mcpgate/lock"
)

func init() { commands["publishlist"] = publishList }

// publishlist FILE ADDRESS publishes each entry of a page of the MCP Registry, with its npm packages
// and images. Its remote addresses become ADDRESS, and its images this story's, so that none leaves loopback.
// The stand-in for the host of npm becomes one that counts as its public registry.
func publishList(ts *testscript.TestScript, _ bool, args []string) {
	s := registriesOf(ts)
	data := regexp.MustCompile(`"url": *"https://[^"]*"`).ReplaceAllLiteralString(ts.ReadFile(args[0]), `"url": "`+args[1]+`"`)
	var page struct {
		Servers []struct {
			Server jsontext.Value `json:"server"`
		} `json:"servers"`
	}
	ts.Check(json.Unmarshal([]byte(strings.NewReplacer("docker.io/", s.Host()+"/", `"hashicorp/`, `"`+s.Host()+"/hashicorp/").Replace(data)), &page))
	for _, entry := range page.Servers {
		var server struct {
			Name, Version string
			Packages      []struct{ RegistryType, Identifier, Version string }
		}
		ts.Check(json.Unmarshal(entry.Server, &server, json.MatchCaseInsensitiveNames(true)))
		s.Publish(fakeregistry.Release{Kind: "listing", Name: server.Name, Version: server.Version, Content: entry.Server})
		for _, p := range server.Packages {
			switch lock.Kind(p.RegistryType) {
			case lock.NPM:
				s.Publish(fakeregistry.Release{Kind: "npm", Name: p.Identifier, Version: strings.Replace(p.Version, lock.Latest, "1.0.0", 1), Content: []byte(`{"tools": []}`)})
			case lock.OCI:
				_, err := s.PublishImage(strings.TrimPrefix(p.Identifier, s.Host()+"/"))
				ts.Check(err)
			}
		}
	}
}
