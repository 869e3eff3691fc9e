package mcp

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpgate/mcpgate/lock"
)

const (
	legacyVersion = "2025-11-25"
	modernVersion = "2026-07-28"

	captureTime = time.Minute
	// maxListings bounds how often the lists are asked for again because the server announced a change.
	maxListings = 3

	clientInfo = `{"name":"mcpgate","version":"1"}`
	// Servers list more tools for a client that can do more, and a tool that is not captured is
	// withheld. So this is all that any client declares.
	clientCapabilities = `{"roots":{"listChanged":true},"sampling":{"tools":{}},"elicitation":{"form":{},"url":{}},` +
		`"tasks":{"list":{},"cancel":{},"requests":{"sampling":{"createMessage":{}},"elicitation":{"create":{}}}},` +
		`"extensions":{"io.modelcontextprotocol/tasks":{},"io.modelcontextprotocol/ui":{"mimeTypes":["text/html;profile=mcp-app"]}}}`
	modernMeta = `{"` + MetaVersion + `":"` + modernVersion + `","` + MetaClientInfo + `":` + clientInfo + `,"` + MetaCapabilities + `":` + clientCapabilities + `}`
)

// probeTime is how long a server may be silent on server/discover before it is taken for a legacy one.
var probeTime = 3 * time.Second

// Capture starts or dials the target, and returns its surface. It takes at most a minute, unless ctx
// has a deadline of its own. Its error ends with the last of the server's standard error, and
// matches [ErrOAuth] for a remote that wants a sign-in.
func Capture(ctx context.Context, target Target, placeholders Placeholders) (*lock.Surface, error) {
	if _, bounded := ctx.Deadline(); !bounded {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, captureTime)
		defer cancel()
	}
	hide := placeholders.Hider()
	surface, err := capture(ctx, target, hide, (*client).probe)
	if errors.Is(err, errProbe) && ctx.Err() == nil {
		surface, err = capture(ctx, target, hide, (*client).greet)
	}
	return surface, err
}

// errProbe marks a failure that the probe may have caused: some servers exit on it, and some hang.
var errProbe = errors.New("opening the connection")

func capture(ctx context.Context, target Target, hide func(string) string, open func(*client, context.Context) (jsontext.Value, error)) (*lock.Surface, error) {
	c, err := newClient(target)
	if err != nil {
		return nil, err
	}
	var surface *lock.Surface
	hello, err := open(c, ctx)
	if err == nil {
		surface, err = c.surface(ctx, hello, hide)
	}
	code := c.close()
	if err == nil {
		return surface, nil
	}
	message := err.Error()
	if errors.Is(err, errExited) {
		message += fmt.Sprintf(" (exit code %d)", code)
	}
	if tail := c.stderr.lines(hide); tail != "" {
		message += "\nits last output:\n  " + strings.ReplaceAll(tail, "\n", "\n  ")
	}
	return nil, &hiddenError{hide(message), err}
}

// A hiddenError is an error whose text has no secret or local path.
type hiddenError struct {
	text string
	err  error
}

func (e *hiddenError) Error() string { return e.text }
func (e *hiddenError) Unwrap() error { return e.err }

// probe opens as modern clients do.
func (c *client) probe(ctx context.Context) (jsontext.Value, error) {
	short, cancel := context.WithTimeout(ctx, probeTime)
	defer cancel()
	hello, err := c.discover(short)
	if _, refused := errors.AsType[*Error](err); refused {
		short, cancel := context.WithTimeout(ctx, probeTime)
		defer cancel()
		hello, err = c.initialize(short)
	}
	if err != nil && !errors.Is(err, ErrOAuth) {
		return nil, fmt.Errorf("%w: %w", errProbe, err)
	}
	return hello, err
}

// greet opens as legacy clients do, but allows for a modern server that was only slow to start.
func (c *client) greet(ctx context.Context) (jsontext.Value, error) {
	hello, err := c.initialize(ctx)
	if err != nil && !errors.Is(err, ErrOAuth) {
		short, cancel := context.WithTimeout(ctx, probeTime)
		defer cancel()
		if hello, modernErr := c.discover(short); modernErr == nil {
			return hello, nil
		}
	}
	return hello, err
}

func (c *client) discover(ctx context.Context) (jsontext.Value, error) {
	hello, err := c.call(ctx, "server/discover", jsontext.Value(`{"_meta":`+modernMeta+`}`))
	if err != nil {
		return nil, err
	}
	// Some servers answer every method that they do not know with an empty result.
	var offer struct {
		Versions []string `json:"supportedVersions"`
	}
	if json.Unmarshal(hello, &offer) != nil || !slices.Contains(offer.Versions, modernVersion) {
		return nil, &Error{Code: CodeNoMethod, Message: "the server does not offer " + modernVersion}
	}
	c.meta = jsontext.Value(modernMeta)
	return hello, nil
}

func (c *client) initialize(ctx context.Context) (jsontext.Value, error) {
	hello, err := c.call(ctx, "initialize", jsontext.Value(`{"protocolVersion":"`+legacyVersion+`","capabilities":`+clientCapabilities+`,"clientInfo":`+clientInfo+`}`))
	if err != nil {
		return nil, err
	}
	c.send(Message{Method: "notifications/initialized"})
	return hello, nil
}

func (c *client) surface(ctx context.Context, hello jsontext.Value, hide func(string) string) (*lock.Surface, error) {
	s, err := Greeting(hello, hide)
	var offered Object
	if err == nil {
		err = json.Unmarshal(s.Capabilities, &offered)
	}
	if err != nil {
		return nil, fmt.Errorf("the server's greeting cannot be read: %w", err)
	}
	for range maxListings {
		c.changed = false
		for _, list := range Lists {
			if offered[lists[list].capability] == nil {
				continue
			}
			if *list.In(s), err = c.list(ctx, list, hide); err != nil {
				return nil, err
			}
		}
		if !c.changed {
			break
		}
	}
	return s, nil
}

func (c *client) list(ctx context.Context, list List, hide func(string) string) ([]lock.Item, error) {
	definitions, err := list.Walk(c.meta, func(method string, params jsontext.Value) (jsontext.Value, error) {
		return c.call(ctx, method, params)
	})
	if refusal, ok := errors.AsType[*Error](err); ok && refusal.Code == CodeNoMethod {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	items := make([]lock.Item, len(definitions))
	for i, definition := range definitions {
		if items[i], err = Define(definition, hide); err != nil {
			return nil, fmt.Errorf("%s %d of the server's list cannot be read: %w", list, i+1, err)
		}
	}
	return items, nil
}
