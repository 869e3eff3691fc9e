package deps

import (
	"slices"
	"strings"
)

// String gives NAME@VERSION.
func (p Package) String() string { return p.Name + "@" + p.Version }

// Route returns a shortest chain of dependencies from what the manifest asked for to p, as "a > b > p".
func (t *Tree) Route(p Package) string {
	t.routed.Do(t.findParents)
	route := []string{p.String()}
	for parent := t.parents[p.place()]; parent != nil; parent = t.parents[parent.place()] {
		route = append(route, parent.String())
	}
	slices.Reverse(route)
	return strings.Join(route, " > ")
}

// place is what a requirement resolves to: npm's folder, or Python's name.
func (p Package) place() string {
	if p.Path == "" {
		return modules + p.Name
	}
	return p.Path
}

func (t *Tree) findParents() {
	t.parents = map[string]*Package{}
	places := map[string]*Package{}
	var queue []*Package
	for i := range t.Packages {
		p := &t.Packages[i]
		if places[p.place()] = p; p.Direct {
			queue, t.parents[p.place()] = append(queue, p), nil
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		for _, name := range queue[0].Requires {
			// As Node does, look in the package's own node_modules, and then in each one above it.
			dir := queue[0].place() + "/"
			for dir != "" && places[dir+modules+name] == nil {
				dir = dir[:max(strings.LastIndex(dir, modules), 0)]
			}
			place := dir + modules + name
			if _, reached := t.parents[place]; !reached && places[place] != nil {
				queue, t.parents[place] = append(queue, places[place]), queue[0]
			}
		}
	}
}
