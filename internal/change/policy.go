package change

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/mcpgate/mcpgate/gate"
	"github.com/mcpgate/mcpgate/internal/clients"
	"github.com/mcpgate/mcpgate/internal/text"
	"github.com/mcpgate/mcpgate/lock"
	"github.com/mcpgate/mcpgate/policy"
)

func (s sides) policy() *Group {
	g := &Group{Title: "policy"}
	was, is := s.base.Manifest, s.head.Manifest
	s.cedar(g)
	g.settings("", settingsOf(was.Policy), settingsOf(is.Policy), gate.LoosenedPolicy(s.base, s.head))
	if s.base.Declared() && !slices.Equal(was.Clients, is.Clients) {
		g.add(Info, "clients", arrow(strings.Join(was.Clients, " "), strings.Join(is.Clients, " ")))
	}
	for _, w := range is.Waivers {
		if !slices.Contains(was.Waivers, w) {
			covered := slices.ContainsFunc(was.Waivers, func(old lock.Waiver) bool { return gate.Includes(old, w) })
			g.add(pick(covered, Info, Risk), pick(covered, "waivers narrowed or reworded", "waivers added or extended"), describeWaiver(w))
		}
	}
	for _, w := range was.Waivers {
		if !slices.ContainsFunc(is.Waivers, func(now lock.Waiver) bool { return now.Rule == w.Rule && now.Server == w.Server && now.ID == w.ID }) {
			g.add(Info, "waivers removed", describeWaiver(w))
		}
	}
	return g
}

func describeWaiver(w lock.Waiver) string {
	return fmt.Sprintf("%s until %s: %s", strings.Join(strings.Fields(w.Rule+" "+w.Server+" "+w.ID), " "), w.Expires, w.Reason)
}

// cedar shows the policy's text, and its effect on calls.
func (s sides) cedar(g *Group) {
	was, is := s.base.Manifest.Policy, s.head.Manifest.Policy
	before, errBefore := policy.Read(s.base.Files, was.Cedar)
	after, errAfter := policy.Read(s.head.Files, is.Cedar)
	if fmt.Sprint(errBefore) == fmt.Sprint(errAfter) && before.Digest() == after.Digest() && reflect.DeepEqual(was.Context, is.Context) {
		return
	}
	if g.failed(errBefore) || g.failed(errAfter) {
		return
	}
	texts := [2]map[string]string{{}, {}}
	for i, sources := range []policy.Sources{before, after} {
		for _, file := range sources.Files {
			texts[i][file.Name] = string(file.Data)
		}
	}
	for _, file := range union(texts[0], texts[1]) {
		switch a, b := texts[0][file], texts[1][file]; {
		case a == b:
		case a == "" || b == "":
			g.add(Review, pick(a == "", "rules added", "rules deleted"), file)
		default:
			g.add(Review, "rules edited", file)
			g.detail(file, a, b)
		}
	}
	var c policy.Change
	c.Before, errBefore = policy.Compile(before, was.Context)
	c.After, errAfter = policy.Compile(after, is.Context)
	if !g.failed(errBefore) && !g.failed(errAfter) {
		s.try(g, &c)
		g.shifts(&c.Shifts)
	}
}

// try takes the base's tests too, since a change can delete the one that it would fail.
func (s sides) try(g *Group, c *policy.Change) {
	oldFile, newFile := c.Before.Sources().TestsPath(), c.After.Sources().TestsPath()
	oldTests, newTests, differ := s.read(g, oldFile, newFile)
	if newTests != nil {
		g.failed(c.TryTests(newFile, newTests))
	}
	if oldTests != nil && differ {
		g.failed(c.TryTests(oldFile, oldTests))
	}
	for _, server := range s.head.Manifest.Names() {
		file := lock.SurfacePath(server, "")
		_, data, _ := s.read(g, "", file)
		for _, tool := range g.parse(file, data).Tools {
			c.TryTool(clients.EntryName(server, s.head.Manifest.Servers[server], ""), tool)
		}
	}
	c.TrySamples()
}

func (g *Group) shifts(tried *policy.Shifts) {
	words := map[policy.Effect]string{policy.Allow: "allowed", policy.Ask: "asked about", policy.Deny: "denied"}
	shifts := tried.List()
	for _, s := range shifts {
		g.add(pick(s.Loosens(), Risk, Review), fmt.Sprintf("calls now %s (were %s)", words[s.To], words[s.From]), s.Call)
	}
	g.add(Info, fmt.Sprintf("%d of %s tried are decided otherwise", len(shifts), text.Count(tried.Tried, "call")))
}
