package mcpserver

import (
	"context"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/sync/errgroup"

	"github.com/mcpgate/mcpgate/internal/project"
	"github.com/mcpgate/mcpgate/internal/registry"
	"github.com/mcpgate/mcpgate/internal/text"
	"github.com/mcpgate/mcpgate/internal/trust"
	"github.com/mcpgate/mcpgate/lock"
)

const listingsAtOnce = 16

func (s *Server) addFinders(server *mcp.Server) {
	add(server, tool{
		name: "mcpm_search", title: "Search the MCP Registry", online: true, output: schemaOf[searchResult](),
		about: "Finds MCP servers by words of their name or description, best match first. Each has a trust score from its listing alone.",
		inputs: []input{
			textInput("query", true, 200, "Words that a server must all match."),
			numberInput("limit", 1, 100, "20", "The most servers to return."),
		},
	}, search)
	add(server, tool{
		name: "mcpm_info", title: "Describe a server", online: true, output: schemaOf[infoResult](),
		about:  "Gives the latest listing of one server in the MCP Registry: its packages, its status and a trust score from the listing alone.",
		inputs: []input{nameInput()},
	}, s.info)
	add(server, tool{
		name: "mcpm_list", title: "List installed servers",
		about:  "Lists the MCP servers that each client has here, in every scope, with secrets masked.",
		inputs: []input{clientInput("Only this client's servers.")},
	}, s.list)
}

func nameInput() input {
	return textInput("name", true, 256, "A name in the MCP Registry, such as io.github.example/notes.")
}

// A listed is what search and info both say of a server.
type listed struct {
	Name           string `json:"name"`
	Description    string `json:"description"`
	Version        string `json:"version"`
	RegistryStatus struct {
		Status        string `json:"status"`
		StatusMessage string `json:"statusMessage"`
		BlocksInstall bool   `json:"blocksInstall"`
	} `json:"registryStatus"`
	Assessment struct {
		MaxAchievableScore int `json:"maxAchievableScore"`
		Checks             struct {
			StaticScan   string `json:"staticScan"`
			HealthCheck  string `json:"healthCheck"`
			ExternalScan string `json:"externalScan"`
		} `json:"checks"`
		Findings []trust.Finding `json:"findings"`
	} `json:"assessment"`
}

func describe(l *registry.Listing) (listed, *trust.Score) {
	score := trust.Listed(l).Assess(lock.Policy{}, time.Now())
	d := listed{Name: sieveListed(l.Name), Description: sieveListed(l.Description), Version: sieveListed(l.Version)}
	status, a := &d.RegistryStatus, &d.Assessment
	status.Status, status.StatusMessage, status.BlocksInstall = sieveListed(l.Status), sieveListed(l.StatusMessage), l.Status == registry.Deleted
	a.MaxAchievableScore, a.Findings = trust.Ceiling(false)-trust.HealthPoints+score.Breakdown.HealthCheck, score.Findings
	a.Checks.StaticScan, a.Checks.HealthCheck, a.Checks.ExternalScan = "listing_only", "not_run", "not_run"
	return d, score
}

type searchInput struct {
	Query string `json:"query"`
	Limit int    `json:"limit"`
}

type searchResult struct {
	SchemaVersion int   `json:"schemaVersion"`
	Servers       []hit `json:"servers"`
	// Notes say what was not searched, or not read.
	Notes []string `json:"notes,omitempty"`
}

type hit struct {
	listed
	TrustScore  int    `json:"trustScore"`
	MaxPossible int    `json:"maxPossible"`
	Level       string `json:"level"`
}

func search(ctx context.Context, in searchInput) (*searchResult, error) {
	found, err := project.Search(ctx, in.Query, project.SearchOptions{Limit: in.Limit})
	if err != nil {
		return nil, err
	}
	// A hit may come from an old copy of the list, and has too little to be scored by.
	listings, errs := make([]*registry.Listing, len(found.Hits)), make([]error, len(found.Hits))
	var asking errgroup.Group
	asking.SetLimit(listingsAtOnce)
	client := registry.New(nil)
	for i, h := range found.Hits {
		asking.Go(func() error {
			listings[i], errs[i] = client.Listing(ctx, h.Name, lock.Latest)
			return nil
		})
	}
	_ = asking.Wait() // each has its own error
	result := &searchResult{SchemaVersion: 1}
	if found.Note != "" {
		result.Notes = append(result.Notes, found.Note)
	}
	for i, l := range listings {
		if errs[i] != nil {
			result.Notes = append(result.Notes, sieveListed("left out: "+text.FirstLine(errs[i].Error())))
			continue
		}
		d, score := describe(l)
		result.Servers = append(result.Servers, hit{d, score.Points, score.MaxPossible, score.Level})
	}
	if result.Servers == nil && len(errs) > 0 {
		return nil, errs[0]
	}
	return result, nil
}

type infoResult struct {
	SchemaVersion int `json:"schemaVersion"`
	listed
	Packages   jsontext.Value `json:"packages"`
	TrustScore trust.Score    `json:"trustScore"`
}

type serverInput struct {
	Name   string `json:"name"`
	Client string `json:"client"`
}

func (s *Server) info(ctx context.Context, in serverInput) (*infoResult, error) {
	l, err := project.Info(ctx, s.Project.ServerName(in.Name))
	if err != nil {
		return nil, err
	}
	d, score := describe(l)
	result := &infoResult{SchemaVersion: 1, listed: d, TrustScore: *score, Packages: l.Details().Packages}
	if result.Packages.Kind() != '[' {
		result.Packages = jsontext.Value("[]")
	}
	result.Packages, err = sieveJSON(result.Packages, sieveListed)
	return result, err
}

type listResult struct {
	Servers []project.ListRow `json:"servers"`
	Skipped []string          `json:"skipped,omitempty"`
}

func (s *Server) list(_ context.Context, in serverInput) (*listResult, error) {
	all, err := s.Project.List(in.Client)
	if err != nil {
		return nil, err
	}
	return &listResult{all.Servers, all.Skipped}, nil
}
