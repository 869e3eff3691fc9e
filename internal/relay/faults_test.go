package relay

import (
	"strings"
	"testing"

	"github.com/mcpgate/mcpgate/internal/frame"
	"github.com/mcpgate/mcpgate/internal/mcp"
)

func TestCleanFramesPassByteForByte(t *testing.T) {
	g := startListed(t, Config{})
	const big = "123456789012345678901234567890"
	for _, c := range []struct{ request, response string }{
		{`{ "method" : "x/unknown", "id":` + big + `, "jsonrpc":"2.0", "extra":[1.0,1e2,"\u00e9\ud83d"] }`, `{"result":{"n":` + big + `},"id":` + big + `,"jsonrpc":"2.0"}`},
		{call("9007199254740993", "echo") + "\r", response("9007199254740993", textResult("é <&>")) + "\r"},
		{call(`"\u0061"`, "sum"), response(`"a"`, `{"structuredContent":{"k":1,"K":2}}`)},
		{call("0", "sum"), `{"jsonrpc":"2.0","id":"0","result":{},"error":null}`},
		{message("1", "tools/list", `{}`), response("1", `{ "tools" : [ `+sumTool+` ], "ttlMs":5 }`)},
		{`[` + call("1", "echo") + `, ` + call("2", "sum") + `]`, `[ ` + response("2", `{}`) + `,` + response("1", `{}`) + `]`},
		{`{"jsonrpc":"2.0","method":"notifications/x"}`, `{"jsonrpc":"2.0","method":"notifications/message","params":{"data":"hello"}}`},
		{response("7", `{"roots":[]}`), message("7", "roots/list", `{}`)},
		{`{"jsonrpc":"2.0","method":"notifications/x"}`, `{"jsonrpc":"2.0","id":null,"error":{"code":-32700,"message":"parse error"}}`},
	} {
		g.client.send(c.request)
		g.server.gets(c.request)
		g.server.send(c.response)
		g.client.gets(c.response)
	}
	if said := g.stderr.String(); said != "" {
		t.Errorf("it said %s", said)
	}
}

func TestLogLinesOnStdoutGoToStderr(t *testing.T) {
	g := startListed(t, Config{Placeholders: mcp.Placeholders{"KEY": "open sesame"}})
	g.client.send(call("1", "echo"))
	g.server.next()
	g.server.send("Listening with open sesame\x1b[2J", "", "[INFO] ready", `{"level":30,"id":1}`, `{"error":"disk"}`, `[1]`, "\ufeff"+response("1", `{}`))
	g.client.gets(response("1", `{}`))
	holds(t, g.stderr.String(), "Listening with ${KEY}", "!\x1b", "[INFO] ready", `"level":30`, "disk")
}

func TestABatchHidesNothing(t *testing.T) {
	g := startListed(t, Config{})
	g.client.send(`[` + call("1", "echo") + `,` + call("2", "hidden") + `,` + call("3", "sum") + `]`)
	g.server.answers("tools/list", toolList(echoTool, sumTool))
	g.server.gets(`[` + call("1", "echo") + `,` + call("3", "sum") + `]`)
	g.client.next(`[{"jsonrpc":"2.0","id":2,"error"`)
	g.server.send(`[` + response("1", textResult(override)) + `,` + response("3", `{}`) + `]`)
	g.client.next(`"id":1,"error"`, response("3", `{}`)+`]`, "!Ignore")
}

func TestACarriageReturnSplitsNoFrame(t *testing.T) {
	g := startListed(t, Config{})
	g.client.send(message("1", "ping", `{"a":`+"\r"+call("2", "hidden")+"\r}"))
	g.server.next("!\r")
}

func TestALargeResultIsScannedToItsEnd(t *testing.T) {
	g := startListed(t, Config{})
	filler := strings.Repeat(`0123 4567 89 0123456789 0123456789 0123456789 01\n`, 1<<20)
	if got := g.call("echo", textResult(filler)); got != response(`"ask"`, textResult(filler)) {
		t.Errorf("a result of %d bytes came as %d: %.200s", len(filler), len(got), got)
	}
	holds(t, g.call("echo", textResult(filler[:1_000_000]+override+`\n`+filler[:1_000_000])), "BLOCKED")
}

func TestABadFrameIsRefusedAlone(t *testing.T) {
	g := startListed(t, Config{})
	deep := strings.Repeat("[", frame.MaxDepth) + strings.Repeat("]", frame.MaxDepth)
	for _, params := range []string{
		`{"name":"echo","name":"hidden"}`, `{"name":"echo","NAME":"hidden"}`, `{"name":"echo","arguments":{"a":"` + "\xff" + `"}}`,
		`{"name":"echo","arguments":` + deep + `}`, `{"name":"echo"},"result":{}`, `{"name":"echo"`,
	} {
		g.client.send(message("1", "tools/call", params))
		g.client.next(`"id":1`, idMalformed, "not sent")
		g.lives()
	}
	for _, result := range []string{`{"content":[],"content":[]}`, `{"Content":[]}`, textResult("\xff"), deep, `{},"error":{}`, `{"a":}`} {
		holds(t, g.call("echo", result), idMalformed, "did run")
		g.lives()
	}
	g.server.send(message("5", "sampling/createMessage", `{"a":1,"a":2}`))
	g.server.next(`"id":5`, idMalformed)
	g.client.send(response("6", `{"a":1,"a":2}`))
	g.server.next(`"id":6`, idMalformed)
	g.client.send(`{"jsonrpc":"2.0","method":"tools/call","params":{"name":"echo"}}`, "nonsense")
	g.client.next(`"id":null`, idMalformed)
	g.lives()

	g.client.send(call("2", "echo"))
	g.server.next()
	g.server.send(`{"result":` + textResult(strings.Repeat("x", mcp.MaxFrame)) + `,"jsonrpc":"2.0","id":2}`)
	g.client.next(`"id":2`, idTooLarge, "did run")
	g.lives()
}

func TestOnlyWhatWasAskedIsAnswered(t *testing.T) {
	g := startListed(t, Config{})
	g.client.send(call("1", "echo"), call("2", "sum"), call("3", "sum"), message("1", "tools/list", `{}`),
		`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":3}}`)
	g.client.next(`"id":1`, "still open")
	for range 4 {
		g.server.next("!tools/list")
	}
	g.server.send(response("9", `{}`), response("null", toolList()), response("2", `{"n":2}`), response("2", `{}`), response("3", `{}`), response("1", `{"n":1}`))
	g.client.gets(response("2", `{"n":2}`))
	g.client.gets(response("1", `{"n":1}`))
	g.lives()
}

func TestPendingCallsFailWhenTheServerCrashes(t *testing.T) {
	g := startListed(t, Config{})
	g.client.send(call("1", "echo"), call(`"two"`, "sum"))
	g.server.next()
	g.server.next()
	_ = g.server.in.Close()
	holds(t, g.client.next("exited")+g.client.next("exited"), `"id":1,"error"`, `"id":"two","error"`)
}
