package registry

import (
	"context"
	"net/url"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpgate/mcpgate/internal/web"
	"github.com/mcpgate/mcpgate/lock"
)

// The statuses of a listing.
const (
	Active     = "active"
	Deprecated = "deprecated"
	Deleted    = "deleted"
)

// A Listing is one version of a server in the MCP Registry.
type Listing struct {
	Name, Version         string
	Status, StatusMessage string
	// Published is zero if the registry does not say.
	Published          time.Time
	Latest             bool
	Title, Description string

	raw      jsontext.Value
	packages []listedPackage
	remotes  []listedRemote
}

type listedPackage struct {
	Type             loose         `json:"registryType"`
	Registry         loose         `json:"registryBaseUrl"`
	Identifier       loose         `json:"identifier"`
	Version          loose         `json:"version"`
	Transport        listedRemote  `json:"transport"`
	RuntimeArguments []listedInput `json:"runtimeArguments"`
	PackageArguments []listedInput `json:"packageArguments"`
	Environment      []listedInput `json:"environmentVariables"`
}

type listedRemote struct {
	Type      loose                  `json:"type"`
	URL       loose                  `json:"url"`
	Headers   []listedInput          `json:"headers"`
	Variables map[string]listedInput `json:"variables"`
}

// A listedInput is an argument, an environment variable, a header, or a variable in one of those.
type listedInput struct {
	Type      loose                  `json:"type"`
	Name      loose                  `json:"name"`
	Value     loose                  `json:"value"`
	ValueHint loose                  `json:"valueHint"`
	Default   loose                  `json:"default"`
	Format    loose                  `json:"format"`
	Required  loose                  `json:"isRequired"`
	Secret    loose                  `json:"isSecret"`
	Variables map[string]listedInput `json:"variables"`
}

// UnmarshalJSON reads an entry as the registry serves it. Many break its schema, so none is enforced.
func (l *Listing) UnmarshalJSON(data []byte) error {
	var entry struct {
		Server struct {
			Name        loose           `json:"name"`
			Version     loose           `json:"version"`
			Title       loose           `json:"title"`
			Description loose           `json:"description"`
			Packages    []listedPackage `json:"packages"`
			Remotes     []listedRemote  `json:"remotes"`
		} `json:"server"`
		Meta struct {
			Official struct {
				Status    loose `json:"status"`
				Message   loose `json:"statusMessage"`
				Published loose `json:"publishedAt"`
				Latest    loose `json:"isLatest"`
			} `json:"io.modelcontextprotocol.registry/official"`
		} `json:"_meta"`
	}
	err := json.Unmarshal(data, &entry, jsontext.AllowInvalidUTF8(true))
	server, official := entry.Server, entry.Meta.Official
	*l = Listing{
		Name: string(server.Name), Version: string(server.Version), packages: server.Packages, remotes: server.Remotes,
		Status: string(official.Status), StatusMessage: string(official.Message), Published: official.Published.time(), Latest: official.Latest.set(),
		Title: string(server.Title), Description: string(server.Description), raw: slices.Clone(data),
	}
	return err
}

// versionsPath is where the registry lists a server's versions. Names are case-sensitive.
func versionsPath(name string) string { return "servers/" + url.PathEscape(name) + "/versions" }

// readListings leaves out the entries that cannot be read, which must not hide the others.
func readListings(entries []jsontext.Value) (listings []*Listing) {
	for _, entry := range entries {
		if l := new(Listing); l.UnmarshalJSON(entry) == nil && l.Name != "" && l.Version != "" {
			listings = append(listings, l)
		}
	}
	return listings
}

// Listing returns one version of a server, even if it was deleted, or the latest that was not.
func (c *Client) Listing(ctx context.Context, name, version string) (*Listing, error) {
	path := versionsPath(name) + "/" + url.PathEscape(version)
	if version != lock.Latest {
		path += "?include_deleted=true"
	}
	l := &Listing{}
	err := ask(ctx, path, l, func() bool {
		return l.Name == name && l.Version != "" && (version == lock.Latest || l.Version == version)
	})
	if err != nil {
		return nil, about(err, "version %q of %q in the MCP Registry", version, name)
	}
	return l, nil
}

// Listings returns every version of a server, the deleted ones too.
func (c *Client) Listings(ctx context.Context, name string) ([]*Listing, error) {
	var page struct {
		Servers []jsontext.Value `json:"servers"`
	}
	var listings []*Listing
	err := ask(ctx, versionsPath(name)+"?include_deleted=true", &page, func() bool {
		listings = slices.DeleteFunc(readListings(page.Servers), func(l *Listing) bool { return l.Name != name })
		return len(listings) > 0 || page.Servers != nil && len(page.Servers) == 0
	})
	if err == nil && len(listings) == 0 {
		err = web.ErrNotFound
	}
	return listings, about(err, "%q in the MCP Registry", name)
}
