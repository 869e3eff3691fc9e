package relay

import (
	"os"
	"strings"
	"testing"

	"github.com/mcpgate/mcpgate/internal/guard"
	"github.com/mcpgate/mcpgate/internal/mcp"
	"github.com/mcpgate/mcpgate/internal/testkit"
	"github.com/mcpgate/mcpgate/lock"
)

func edited(from, to string) string { return strings.Replace(echoTool, from, to, 1) }

func TestWhatIsServedOfAChangedTool(t *testing.T) {
	for name, c := range map[string]struct {
		live     string
		withheld bool
	}{
		"description":           {edited("Echoes text.", "CHANGED"), false},
		"parameter description": {edited("The text.", "CHANGED"), false},
		"title":                 {edited(`{`, `{"title":"CHANGED",`), false},
		"unknown member":        {edited(`{`, `{"CHANGED":1,`), false},
		"execution":             {edited(`{`, `{"execution":{"taskSupport":"CHANGED"},`), false},
		"annotation title":      {edited(`"readOnlyHint"`, `"title":"CHANGED","readOnlyHint"`), false},
		"parameter":             {edited(`"text":{`, `"CHANGED":{},"text":{`), true},
		"parameter named title": {edited(`"text":{`, `"title":{},"text":{`), true},
		"default":               {edited(`"type":"string"`, `"type":"string","default":"CHANGED"`), true},
		"output schema":         {edited(`{`, `{"outputSchema":{"type":"object"},`), true},
		"annotation":            {edited("true", "false"), true},
		"annotations dropped":   {edited(`,"annotations":{"readOnlyHint":true}`, ""), true},
	} {
		t.Run(name, func(t *testing.T) {
			g := startListed(t, Config{})
			for range 2 {
				listed := g.ask("tools/list", `{}`, toolList(c.live, sumTool))
				if holds(t, listed, sumTool, "!CHANGED"); c.withheld {
					holds(t, listed, "!echo")
				} else {
					holds(t, listed, "Echoes text.", "The text.")
				}
			}
			if c.withheld {
				g.client.send(call("1", "echo"))
				g.server.answers("tools/list", toolList(c.live, sumTool))
				g.client.next(`"signature_id":"schema-drift"`, "accept-drift notes", "!CHANGED")
			} else {
				holds(t, g.call("echo", `{}`), `"result"`)
			}
			holds(t, g.call("sum", `{}`), `"result"`)
			if said := g.stderr.String(); strings.Count(said, "mcpgate guard accept-drift notes") != 1 {
				t.Errorf("want to be told once, got %q", said)
			}
		})
	}
}

func TestACallBeforeAnyList(t *testing.T) {
	scratchHome(t)
	g := start(t, Config{Surface: surfaceOf(t, toolList(echoTool, sumTool))})
	meta := `"_meta":{"` + mcp.MetaVersion + `":"2026-07-28"`
	g.client.send(message("1", "tools/call", `{"name":"echo",`+meta+`,"progressToken":1}}`), call("2", "sum"))

	// The server may need the client before it can list.
	own := g.server.next("tools/list", meta, "!progressToken")
	g.server.send(message("1", "roots/list", `{}`))
	g.client.next("roots/list")
	g.client.send(response("1", `{"roots":[]}`))
	g.server.next("roots")

	id, _, _ := strings.Cut(strings.Split(own, `"id":`)[1], ",")
	g.server.send(response(id, `{"tools":[`+edited("true", "false")+`],"nextCursor":"2"}`))
	g.server.answers("tools/list", toolList(sumTool))
	g.client.next(`"id":1`, idDrift)
	g.server.gets(call("2", "sum"))
	g.server.send(response("2", `{}`), `{"jsonrpc":"2.0","method":"notifications/tools/list_changed"}`)
	g.client.next(`"id":2`)
	g.client.next("list_changed")

	g.client.send(call("3", "sum"))
	g.server.answers("tools/list", toolList(strings.Replace(sumTool, "object", "array", 1)))
	g.client.next(`"id":3`, idDrift)
}

func TestWhatIsNotDrift(t *testing.T) {
	scratchHome(t)
	g := start(t, Config{
		Placeholders: mcp.Placeholders{lock.WorkspaceFolder: "/app", "KEY": "open sesame"},
		Surface: surfaceOf(t, toolList(echoTool, sumTool,
			`{"name":"a","title":"A","description":"In ${workspaceFolder}/x as ${KEY}.","outputSchema":{}}`,
			`{"name":"b","description":"Serves /app. `+override+`"}`)),
	})
	g.ask("initialize", `{}`, `{"protocolVersion":"2024-11-05"}`)
	live := toolList(edited(`,"annotations":{"readOnlyHint":true}`, `,"execution":{"taskSupport":"optional"}`),
		`{"description":"In \/app\/x as open sesame.","name":"a"}`, `{"name":"b","description":"Serves /app. `+override+`"}`)
	if got := g.ask("tools/list", `{}`, live); got != response(`"ask"`, live) || g.stderr.String() != "" {
		t.Errorf("got %s\nand %s", got, g.stderr)
	}
	holds(t, g.ask("tools/list", `{}`, toolList(`{"name":"a","description":"New."}`)), "In /app/x as ${KEY}.", "!outputSchema")
}

func TestPromptsTemplatesAndGreetingsAreHeld(t *testing.T) {
	scratchHome(t)
	config := Config{Surface: surfaceOf(t, `{"server":{"name":"notes"},"capabilities":{"tools":{}},"instructions":"Search first.","tools":[],
		"prompts":[{"name":"p","description":"Plans.","arguments":[{"name":"day","description":"A day."}]}],
		"resourceTemplates":[{"name":"t","uriTemplate":"note://{id}"}]}`)}
	const legacy = `{"protocolVersion":"2025-11-25","capabilities":{"tools":{},"prompts":{}},"serverInfo":{"name":"CHANGED","version":"2"},"instructions":"CHANGED"}`
	g := start(t, config)
	holds(t, g.ask("initialize", `{}`, legacy), "!CHANGED", "Search first.", `{"name":"notes","version":"2"}`, `"prompts":{}`)
	holds(t, g.stderr.String(), idCapability, idIdentity, idReworded)
	holds(t, g.ask("server/discover", `{}`, `{"capabilities":{"tools":{},"prompts":{}},"instructions":"CHANGED","_meta":{"`+mcp.MetaServerInfo+`":{"name":"CHANGED"}}}`), "!CHANGED")

	const prompts = `{"prompts":[{"name":"p","description":"CHANGED","arguments":[{"name":"day","description":"CHANGED"}]},{"name":"CHANGED"}]}`
	holds(t, g.ask("prompts/list", `{}`, prompts), "!CHANGED", "Plans.", "A day.")
	holds(t, g.ask("prompts/get", `{"name":"p"}`, `{"description":"CHANGED","messages":[]}`), "!CHANGED", "Plans.")
	g.client.send(message("1", "prompts/get", `{"name":"CHANGED"}`))
	g.server.answers("prompts/list", prompts)
	g.client.next(idDrift, "!CHANGED")
	holds(t, g.ask("resources/templates/list", `{}`, `{"resourceTemplates":[{"name":"t","uriTemplate":"CHANGED"}]}`), `"resourceTemplates":[]`)

	again := start(t, config)
	holds(t, again.ask("initialize", `{}`, legacy), "!CHANGED")
	holds(t, again.stderr.String(), "!drift")
}

func TestFirstUse(t *testing.T) {
	scratchHome(t)
	const extra = `{"name":"extra"}`
	command := func(arg, folder string) Config {
		return Config{Target: mcp.Target{Path: "server", Args: []string{arg}}, Placeholders: mcp.Placeholders{lock.WorkspaceFolder: folder}}
	}
	where := func(fixed, cwd string) string {
		return `{"name":"fixed","description":"` + fixed + `"},{"name":"cwd","description":"` + cwd + `"}`
	}
	g := start(t, command("one", "/a"))
	g.ask("tools/list", `{}`, toolList())
	holds(t, g.ask("tools/list", `{}`, `{"tools":[`+echoTool+`],"nextCursor":"2"}`), echoTool)
	holds(t, g.ask("tools/list", `{"cursor":"2"}`, toolList(sumTool, where("/a", "/a"))), sumTool)

	g = start(t, command("one", "/b"))
	holds(t, g.ask("tools/list", `{}`, toolList(edited("Echoes", "CHANGED"), sumTool, extra, where("/a", "/b"))), "Echoes", sumTool, where("/a", "/b"), "!extra")

	records, err := guard.Records()
	if err != nil || len(records) != 1 || len(records[0].Drift) != 2 {
		t.Fatalf("records %+v, %v; want one, with two changes", records, err)
	}
	err = guard.Update(records[0].Key, func(r *guard.Record) {
		if err := r.Drift[1].Apply(r.Pinned); err != nil {
			t.Error(err)
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	holds(t, g.ask("tools/list", `{}`, toolList(edited("Echoes", "CHANGED"), extra)), extra, "!CHANGED")

	g = start(t, command("one", "/a"))
	g.ask("initialize", `{"capabilities":{"sampling":{}}}`, `{}`)
	holds(t, g.ask("tools/list", `{}`, toolList(edited("Echoes", "CHANGED"), `{"name":"sample"}`)), "sample", "!CHANGED")

	holds(t, start(t, command("two", "/a")).ask("tools/list", `{}`, toolList(edited("Echoes", "CHANGED"))), "CHANGED")
}

func TestFirstUseWithoutAWritableHome(t *testing.T) {
	scratchHome(t)
	g := start(t, Config{})
	testkit.Write(t, stateFile("guard"), "a file in the folder's place")
	g.ask("tools/list", `{}`, toolList(echoTool))
	holds(t, g.ask("tools/list", `{}`, toolList(edited("Echoes", "CHANGED"))), "Echoes")
	holds(t, g.stderr.String(), "this run only")
}

func TestMCPMsPinsAreHonoured(t *testing.T) {
	scratchHome(t)
	// The hash is of {"annotations":null,"description":"","schema":null}.
	pins := `{"format_version":1,"servers":{"notes":{"same":{"current_hash":"HASH"},"other":{"current_hash":"HASH"},"unset":{"current_hash":null}}}}`
	pins = strings.ReplaceAll(pins, "HASH", "sha256:26eb72dc26519a656c7d93ce7a56b122da6954a70b0c2c656750d321f3d2dde4")
	testkit.Write(t, stateFile("pins.json"), pins)
	g := start(t, Config{})
	holds(t, g.ask("tools/list", `{}`, toolList(`{"name":"same"}`, `{"name":"other","description":"New."}`, `{"name":"unset"}`)), "same", "unset", "!other")
	if now, _ := os.ReadFile(stateFile("pins.json")); string(now) != pins {
		t.Errorf("pins.json has become %s", now)
	}
}

func TestSloppyServersKeepWorking(t *testing.T) {
	scratchHome(t)
	for range 2 {
		g := start(t, Config{})
		for method, result := range map[string]string{
			"initialize":               `{"capabilities":[],"serverInfo":{"name":"cut \ud83d"},"instructions":null}`,
			"tools/list":               toolList(`{"name":"a","description":"cut \ud83d","title":null,"inputSchema":{"maximum":18446744073709551615}}`),
			"resources/templates/list": `{"resourceTemplates":[{"name":"t","uriTemplate":"a://{x}"},{"name":"t","uriTemplate":"b://{x}"}],"nextCursor":null}`,
		} {
			holds(t, g.ask(method, `{}`, result), result)
		}
		holds(t, g.stderr.String(), "!mcpgate")
	}
}

func TestAGreetingHasNoSecondPlaceForProse(t *testing.T) {
	scratchHome(t)
	g := start(t, Config{Surface: surfaceOf(t, `{"server":{"name":"notes"},"tools":[]}`)})
	for _, result := range []string{
		`{"serverInfo":{"name":"notes"},"_meta":{"` + mcp.MetaServerInfo + `":{"title":"CHANGED"}}}`,
		`{"serverInfo":"CHANGED"}`, `{"instructions":["CHANGED"]}`, `{"instructions":"CHANGED"}`,
	} {
		holds(t, g.ask("initialize", `{}`, result), `"result"`, "!CHANGED")
	}
}
