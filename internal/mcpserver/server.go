// Package mcpserver offers mcpgate's commands to an agent, as mcpm's MCP tools and two more.
//
// The caller is a model, so what it asks for is held to [project.Project.ForAgent], and all that it
// is told passes a sieve (sieve.go).
package mcpserver

import (
	"cmp"
	"context"
	"errors"
	"io"
	"reflect"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpgate/mcpgate/internal/project"
	"github.com/mcpgate/mcpgate/lock"
	"github.com/mcpgate/mcpgate/policy"
)

// A Server answers for one stack.
type Server struct {
	Project *project.Project
	// Dir is the absolute folder that it started in.
	Dir string
	// Explain judges a call by the policy as it is now.
	Explain func(policy.Call) (policy.Explanation, error)
	Version string
}

// Serve speaks MCP on the standard streams until the client hangs up.
func (s *Server) Serve(ctx context.Context) error {
	// Clients' permission rules and users' prompts know it by mcpm's name.
	server := mcp.NewServer(&mcp.Implementation{Name: "mcpm", Title: "mcpgate", Version: s.Version},
		&mcp.ServerOptions{Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}}})
	s.addFinders(server)
	s.addChangers(server)
	s.addCheckers(server)
	if err := server.Run(ctx, &mcp.StdioTransport{}); !errors.Is(err, io.EOF) && ctx.Err() == nil {
		return err
	}
	return nil
}

// A tool is the definition of one. Its inputs are the only keys that it takes.
type tool struct {
	name, title, about string
	inputs             []input
	// output is nil for a result that is a command's JSON.
	output *jsonschema.Schema
	// writes marks one that changes files, and online one that asks outside services.
	writes, online bool
}

type input struct {
	name     string
	required bool
	schema   *jsonschema.Schema
}

func textInput(name string, required bool, longest int, about string) input {
	return input{name, required, &jsonschema.Schema{Type: "string", MinLength: new(1), MaxLength: &longest, Description: about}}
}

func numberInput(name string, least, most float64, preset, about string) input {
	return input{name, false, &jsonschema.Schema{Type: "integer", Minimum: &least, Maximum: &most, Default: []byte(preset), Description: about}}
}

func switchInput(name, about string) input {
	return input{name, false, &jsonschema.Schema{Type: "boolean", Default: []byte("false"), Description: about}}
}

func clientInput(about string) input {
	schema := &jsonschema.Schema{Type: "string", Description: about}
	for _, id := range lock.ClientIDs {
		schema.Enum = append(schema.Enum, id)
	}
	return input{"client", false, schema}
}

// schemaOf describes a result of this package's own.
func schemaOf[Out any]() *jsonschema.Schema {
	schema, err := jsonschema.For[Out](&jsonschema.ForOptions{TypeSchemas: map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[jsontext.Value](): {Type: "array"},
	}})
	if err != nil {
		panic(err) // it depends on the type alone
	}
	return schema
}

// add registers a tool whose result is a JSON object. The SDK holds both input and output to their schemas.
func add[In, Out any](server *mcp.Server, t tool, run func(context.Context, In) (Out, error)) {
	in := &jsonschema.Schema{Type: "object", Properties: map[string]*jsonschema.Schema{}, AdditionalProperties: &jsonschema.Schema{Not: &jsonschema.Schema{}}}
	for _, i := range t.inputs {
		if in.Properties[i.name] = i.schema; i.required {
			in.Required = append(in.Required, i.name)
		}
	}
	definition := &mcp.Tool{
		Name: t.name, Title: t.title, Description: t.about, InputSchema: in, OutputSchema: cmp.Or(t.output, &jsonschema.Schema{Type: "object"}),
		Annotations: &mcp.ToolAnnotations{ReadOnlyHint: !t.writes, DestructiveHint: &t.writes, OpenWorldHint: &t.online},
	}
	mcp.AddTool(server, definition, func(ctx context.Context, _ *mcp.CallToolRequest, in In) (*mcp.CallToolResult, any, error) {
		out, err := run(ctx, in)
		var result jsontext.Value
		if err == nil {
			result, err = json.Marshal(out, json.Deterministic(true), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
		}
		if err == nil {
			result, err = sieveJSON(result, sieve)
		}
		if err != nil {
			return nil, nil, errors.New(sieveLines(err.Error()))
		}
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: string(result)}}}, result, nil
	})
}
