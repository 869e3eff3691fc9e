package project

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mcpgate/mcpgate/finding"
	"github.com/mcpgate/mcpgate/internal/detect"
	"github.com/mcpgate/mcpgate/internal/registry"
	"github.com/mcpgate/mcpgate/internal/text"
	"github.com/mcpgate/mcpgate/internal/web"
	"github.com/mcpgate/mcpgate/lock"
)

// refreshTime is how long a search reads the registry's list, of which the whole takes minutes.
const refreshTime = 3 * time.Second

// SearchOptions are the choices of [Search].
type SearchOptions struct {
	// Limit bounds the hits, unless it is zero.
	Limit int
	// Refresh reads the whole list anew, however long that takes.
	Refresh, Offline bool
}

// A SearchResult holds the best hits, of Total. Their text is foreign.
type SearchResult struct {
	Hits  []registry.Summary
	Total int
	// Nearest is a name that the query may have meant, where there is no hit.
	Nearest string
	// Note says what was not searched, if anything.
	Note string
}

// Search looks for words in the names, titles and descriptions of the MCP Registry's servers.
func Search(ctx context.Context, query string, opts SearchOptions) (*SearchResult, error) {
	words := strings.Fields(query)
	if len(words) == 0 {
		return nil, errors.New("the query is empty\nhint: give a word of the server's name or description")
	}
	c, result := registry.LoadCatalogue(), &SearchResult{}
	if opts.Refresh {
		c = &registry.Catalogue{}
	}
	current, cause := false, errors.New("--offline is set")
	if !opts.Offline {
		current, cause = refresh(ctx, c, slices.MaxFunc(words, func(a, b string) int { return len(a) - len(b) }), opts.Refresh)
	}
	switch {
	case current:
	case cause != nil && (opts.Refresh || c.AsOf.IsZero() && len(c.Servers) == 0):
		if opts.Offline {
			cause = errors.New("there is no copy of the MCP Registry's list yet\nhint: search once without --offline")
		}
		return nil, finding.NotChecked(cause)
	case cause != nil && !c.AsOf.IsZero():
		result.Note = fmt.Sprintf("this is the list as of %s: %s", c.AsOf.Format(time.DateOnly), text.FirstLine(cause.Error()))
	case cause != nil:
		result.Note = fmt.Sprintf("only the %s read so far were searched: %s", text.Count(len(c.Servers), "server"), text.FirstLine(cause.Error()))
	default:
		result.Note = fmt.Sprintf("the list is not read to its end, so only %s were searched; each search reads on, and --refresh reads it all", text.Count(len(c.Servers), "description"))
	}
	result.Hits = c.Search(query)
	if result.Total = len(result.Hits); result.Total == 0 {
		result.Nearest = text.NearestName(query, c.Names())
	} else if opts.Limit > 0 {
		result.Hits = result.Hits[:min(result.Total, opts.Limit)]
	}
	return result, nil
}

// refresh reads on in the list for a while. If that does not reach the end, the registry's own search adds the names with the word.
func refresh(ctx context.Context, c *registry.Catalogue, word string, whole bool) (current bool, err error) {
	reading := ctx
	if !whole {
		var cancel func()
		reading, cancel = context.WithTimeout(ctx, refreshTime)
		defer cancel()
	}
	err = c.Refresh(reading)
	if current = err == nil; !current && reading.Err() != nil {
		if !c.AsOf.IsZero() {
			// With a whole copy, a registry that hangs is not worth more waiting.
			var cancel func()
			ctx, cancel = context.WithTimeout(ctx, refreshTime)
			defer cancel()
		}
		var named []*registry.Listing
		named, err = registry.Named(ctx, word)
		c.Add(named)
	}
	if current || !whole && len(c.Servers) > 0 {
		_ = c.Save() // without a copy, the next search is only slower
	}
	return current, err
}

// Info returns the listing of NAME or NAME@VERSION. For one that is absent, the error matches [web.ErrNotFound].
func Info(ctx context.Context, spec string) (*registry.Listing, error) {
	name, version, pinned := strings.Cut(spec, "@")
	if !lock.IsRegistryName(name) {
		return nil, errUnlisted(ctx, spec)
	}
	if !pinned {
		version = lock.Latest
	}
	client := registry.New(nil)
	listing, err := client.Listing(ctx, name, version)
	if !errors.Is(err, web.ErrNotFound) {
		return listing, err
	}
	all, listErr := client.Listings(ctx, name)
	switch {
	case errors.Is(listErr, web.ErrNotFound):
		return nil, errUnlisted(ctx, name)
	case listErr != nil:
		return nil, listErr
	case version == lock.Latest: // every version was deleted
		return slices.MaxFunc(all, func(a, b *registry.Listing) int { return a.Published.Compare(b.Published) }), nil
	}
	return nil, fmt.Errorf("%w\nhint: 'mcpgate info %s' shows the latest", err, text.ShellWord(name))
}

// errUnlisted is the error for a name that the registry lacks. It suggests a name and never picks one: anyone can publish a near one.
func errUnlisted(ctx context.Context, name string) error {
	name = detect.Redact(name) // a secret in the wrong place must go neither to the registry nor to a log
	hint := "look for it with 'mcpgate search'; a package is npm:NAME, pypi:NAME or oci:IMAGE"
	if found, err := Search(ctx, name, SearchOptions{Limit: 1}); err == nil && found.Total > 0 {
		hint = fmt.Sprintf("did you mean %q?", found.Hits[0].Name)
	} else if err == nil && found.Nearest != "" {
		hint = fmt.Sprintf("did you mean %q?", found.Nearest)
	}
	if strings.HasPrefix(name, "@") {
		hint = "a package on npm is named npm:" + text.Clip(name, 200)
	}
	return fmt.Errorf("%q in the MCP Registry was %w\nhint: %s", text.Clip(name, 200), web.ErrNotFound, hint)
}
