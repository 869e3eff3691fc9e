package frame

import "bytes"

// A place is what the protocol makes of a value.
type place uint8

const (
	inData place = iota
	inEnvelope
	inParams
	inArguments
	inResult
	inList
	inItem
	inRequests
	inRequest
)

type field struct {
	name  string
	holds place
}

// fields are the keys by which a relay decides something.
var fields = [...][]field{
	inEnvelope: {{"jsonrpc", inData}, {"id", inData}, {"method", inData}, {"params", inParams}, {"result", inResult}, {"error", inData}},
	inParams:   {{"name", inData}, {"arguments", inArguments}, {"_meta", inData}, {"taskId", inData}, {"requestId", inData}},
	inResult: {
		{"content", inData}, {"structuredContent", inData}, {"isError", inData}, {"resultType", inData}, {"instructions", inData},
		{"serverInfo", inData}, {"tools", inList}, {"prompts", inList}, {"resourceTemplates", inList}, {"inputRequests", inRequests},
	},
	inItem: {
		{"name", inData}, {"description", inData}, {"inputSchema", inData}, {"title", inData}, {"outputSchema", inData},
		{"annotations", inData}, {"arguments", inData},
	},
	inRequest: {{"method", inData}, {"params", inData}},
}

// member returns the place of an object's member, and false if its key only resembles the protocol's.
func (p place) member(key []byte) (place, bool) {
	if p == inRequests {
		return inRequest, true
	}
	for _, f := range fields[p] {
		if string(key) == f.name {
			return f.holds, true
		}
	}
	for _, f := range fields[p] {
		if bytes.EqualFold(key, []byte(f.name)) {
			return inData, false
		}
	}
	return inData, true
}

func (p place) element() place {
	if p == inList {
		return inItem
	}
	return inData
}
