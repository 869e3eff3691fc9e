package registry

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpgate/mcpgate/finding"
	"github.com/mcpgate/mcpgate/internal/canon"
	"github.com/mcpgate/mcpgate/internal/home"
	"github.com/mcpgate/mcpgate/internal/safefile"
	"github.com/mcpgate/mcpgate/internal/text"
	"github.com/mcpgate/mcpgate/lock"
)

const (
	// maxPages ends a list that never would. The public one has a tenth as many.
	maxPages = 2000
	// clockSlack covers a clock that is ahead of the registry's.
	clockSlack = 15 * time.Minute
)

// A Summary is the latest version of a server, in brief. Its JSON is that of mcpm's search.
type Summary struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	Version     string `json:"version"`
	Transport   string `json:"transport"`
	Status      string `json:"status"`
	Title       string `json:"title,omitzero"`
}

func (l *Listing) summary() Summary {
	s := Summary{Name: l.Name, Description: text.Clip(l.Description, 500), Version: l.Version, Status: l.Status, Title: text.Clip(l.Title, 200)}
	if len(l.packages) > 0 {
		s.Transport = string(l.packages[0].Transport.Type)
	} else if len(l.remotes) > 0 {
		s.Transport = string(l.remotes[0].Type)
	}
	return s
}

// A Catalogue is this user's copy of the registry's list. The registry itself searches names only.
type Catalogue struct {
	Servers []Summary `json:"servers"`
	// AsOf is when the last reading that reached the end began, or zero if none has.
	AsOf time.Time `json:"asOf,omitzero"`
	// Cursor is where the reading that began at Begun broke off.
	Cursor string    `json:"cursor,omitzero"`
	Begun  time.Time `json:"begun,omitzero"`
}

func cataloguePath() (string, error) {
	s, err := Current()
	if err != nil {
		return "", err
	}
	return home.Path("cache", "registry", "v1", strings.TrimPrefix(canon.Digest([]byte(s.URL)), "sha256:")[:16]+".json")
}

// LoadCatalogue returns the copy of the registry in use. One that is absent or damaged is empty.
func LoadCatalogue() *Catalogue {
	path, _ := cataloguePath() // without a registry there is no copy
	data, err := safefile.Read(path)
	c := &Catalogue{Servers: make([]Summary, 0, bytes.Count(data, []byte(`{"name":`)))}
	if err != nil || json.Unmarshal(data, c) != nil {
		return &Catalogue{}
	}
	return c
}

// Names returns those of the servers.
func (c *Catalogue) Names() []string {
	names := make([]string, len(c.Servers))
	for i, s := range c.Servers {
		names[i] = s.Name
	}
	return names
}

// Save stores the copy.
func (c *Catalogue) Save() error {
	path, err := cataloguePath()
	if err != nil {
		return err
	}
	data, err := json.Marshal(c, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return err
	}
	return safefile.Write(path, data, safefile.Private)
}

// Refresh reads what the copy lacks: the rest of the list, or what has changed. It keeps what it has
// read when it fails or ctx ends, and goes on from there the next time.
func (c *Catalogue) Refresh(ctx context.Context) error {
	query := url.Values{"version": {lock.Latest}}
	if !c.AsOf.IsZero() {
		// A deleted version is never the latest, so all versions are asked for.
		query = url.Values{"updated_since": {c.AsOf.Add(-clockSlack).UTC().Format(time.RFC3339)}}
	}
	if c.Cursor == "" {
		c.Begun = time.Now()
	}
	var read []*Listing
	defer func() { c.Add(read) }()
	for range maxPages {
		listings, next, err := listPage(ctx, query, c.Cursor)
		if err != nil {
			return err
		}
		if read = append(read, listings...); next == "" || next == c.Cursor {
			c.AsOf, c.Cursor = c.Begun, ""
			return nil
		}
		c.Cursor = next
	}
	return finding.NotChecked(fmt.Errorf("the registry's list is longer than the limit of %d pages\nhint: check its address with 'mcpgate registry'", maxPages))
}

// Add brings the copy in line with listings.
func (c *Catalogue) Add(listings []*Listing) {
	if len(listings) == 0 {
		return
	}
	byName := make(map[string]Summary, len(c.Servers))
	for _, s := range c.Servers {
		byName[s.Name] = s
	}
	for _, l := range listings {
		switch old, known := byName[l.Name]; {
		case l.Status == Deleted && old.Version == l.Version:
			delete(byName, l.Name)
		case l.Status != Deleted && (l.Latest || !known):
			byName[l.Name] = l.summary()
		}
	}
	c.Servers = slices.SortedFunc(maps.Values(byName), func(a, b Summary) int { return strings.Compare(a.Name, b.Name) })
}

// Named returns the latest versions of the first hundred servers whose names hold part.
func Named(ctx context.Context, part string) ([]*Listing, error) {
	if len(part) < 3 { // the registry refuses these
		return nil, nil
	}
	listings, _, err := listPage(ctx, url.Values{"version": {lock.Latest}, "search": {part}}, "")
	return listings, err
}

func listPage(ctx context.Context, query url.Values, cursor string) (listings []*Listing, next string, err error) {
	query.Set("limit", "100")
	if cursor != "" {
		query.Set("cursor", cursor)
	}
	var page struct {
		Servers  []jsontext.Value `json:"servers"`
		Metadata struct {
			Next loose `json:"nextCursor"`
		} `json:"metadata"`
	}
	err = ask(ctx, "servers?"+query.Encode(), &page, func() bool { return page.Servers != nil })
	return readListings(page.Servers), string(page.Metadata.Next), about(err, "the MCP Registry's list")
}
