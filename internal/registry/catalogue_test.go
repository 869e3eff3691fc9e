package registry

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/mcpgate/mcpgate/internal/testkit"
)

func TestAReadingGoesOnWhereItBrokeOff(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	cursors := make(chan string, 10)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		cursor := r.URL.Query().Get("cursor")
		cursors <- cursor
		page, _ := strconv.Atoi(cursor)
		switch {
		case page == 2 && ctx.Err() == nil:
			interrupt()
			<-r.Context().Done()
		case page == 3:
			fmt.Fprint(w, `{"servers": [], "metadata": {"count": 0}}`)
		default:
			fmt.Fprintf(w, `{"servers": [{"server": 7}, {"server": {"name": "a.b/s%d", "version": "1"}}], "metadata": {"nextCursor": "%d"}}`, page, page+1)
		}
	}))
	defer server.Close()
	t.Setenv("MCPGATE_REGISTRY", server.URL)
	t.Setenv("HOME", t.TempDir())
	t.Setenv("USERPROFILE", t.TempDir())

	c := LoadCatalogue()
	if err := c.Refresh(ctx); err == nil || len(c.Servers) != 2 || !c.AsOf.IsZero() || c.Save() != nil {
		t.Fatal(err, c)
	}
	c = LoadCatalogue()
	if err := c.Refresh(t.Context()); err != nil || len(c.Servers) != 3 || c.AsOf.IsZero() {
		t.Fatal(err, c)
	}
	for _, want := range []string{"", "1", "2", "2", "3"} {
		if got := <-cursors; got != want {
			t.Errorf("asked for page %q, want %q", got, want)
		}
	}
}

func TestRankingOfRealListings(t *testing.T) {
	var c Catalogue
	for _, file := range []string{"list-varied.json", "search-filesystem-latest.json"} {
		var page struct {
			Servers []*Listing `json:"servers"`
		}
		if err := json.Unmarshal(testkit.Read(t, testkit.Shared(t, "data/services/mcp-registry/"+file)), &page); err != nil {
			t.Fatal(err)
		}
		c.Add(page.Servers)
	}
	for query, want := range map[string]string{
		"GitHub": "io.github.github/github-mcp-server", "stripe": "com.stripe/mcp", "chrome devtools": "io.github.ChromeDevTools/chrome-devtools-mcp",
		"brave": "io.github.brave/brave-search-mcp-server", "com.glean/mcp": "com.glean/mcp",
	} {
		if hits := c.Search(query); slices.IndexFunc(hits, func(s Summary) bool { return s.Name == want }) != 0 {
			t.Errorf("%q gives %v, want %s first", query, hits, want)
		}
	}
}
