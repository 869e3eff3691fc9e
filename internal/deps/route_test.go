package deps

import "testing"

func TestRouteResolvesAsNodeDoes(t *testing.T) {
	tree := &Tree{Packages: []Package{
		{Name: "server", Version: "1", Path: "node_modules/server", Direct: true, Requires: []string{"@s/a", "lib"}},
		{Name: "@s/a", Version: "1", Path: "node_modules/@s/a", Requires: []string{"b", "server"}},
		{Name: "b", Version: "1", Path: "node_modules/@s/a/node_modules/b", Requires: []string{"lib", "absent"}},
		{Name: "lib", Version: "1", Path: "node_modules/@s/a/node_modules/lib"},
		{Name: "lib", Version: "2", Path: "node_modules/lib"},
	}}
	for i, want := range map[int]string{0: "server@1", 3: "server@1 > @s/a@1 > b@1 > lib@1", 4: "server@1 > lib@2"} {
		if got := tree.Route(tree.Packages[i]); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
