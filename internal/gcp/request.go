package gcp

import (
	"bytes"
	"context"
	"maps"
	"net/http"
	"net/url"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"google.golang.org/api/googleapi"
)

// Request is a call made without an official client. Config Controller has
// none, and Compute Engine's would add a quarter to the binary, and so to the
// memory of every run, for a handful of reads; its types are still used.
type Request struct {
	Method string
	// URL starts with https://SERVICE.googleapis.com/.
	URL   string
	Query url.Values
	// Body is JSON, or nil.
	Body []byte
}

// ComputeRequest returns a request for a path below a project of Compute Engine.
func ComputeRequest(method, project string, steps ...string) Request {
	target := "https://compute.googleapis.com/compute/v1/projects/" + url.PathEscape(project)
	for _, step := range steps {
		target += "/" + url.PathEscape(step)
	}
	return Request{Method: method, URL: target}
}

// Send makes a request and decodes its reply. Its errors are those of the official clients.
func Send[Reply any](ctx context.Context, c *Client, r Request) (*Reply, error) {
	req, err := http.NewRequestWithContext(ctx, r.Method, r.URL, bytes.NewReader(r.Body))
	if err != nil {
		return nil, err
	}
	query := req.URL.Query()
	maps.Copy(query, r.Query)
	req.URL.RawQuery = query.Encode()
	req.Header.Set("Content-Type", "application/json")
	resp, err := c.HTTP.Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	if err := googleapi.CheckResponse(resp); err != nil {
		return nil, err
	}
	reply := new(Reply)
	tolerant := json.JoinOptions(json.MatchCaseInsensitiveNames(true), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	if err := json.UnmarshalRead(resp.Body, reply, tolerant); err != nil {
		return nil, err
	}
	return reply, nil
}

// Pages reads every page of a list. open returns a page's items and the next
// one's token. With an error, it returns the items that it has.
func Pages[Page, Item any](ctx context.Context, c *Client, r Request, open func(*Page) ([]Item, string)) ([]Item, error) {
	var all []Item
	query := url.Values{}
	maps.Copy(query, r.Query)
	r.Query = query
	for {
		page, err := Send[Page](ctx, c, r)
		if err != nil {
			return all, err
		}
		items, next := open(page)
		all = append(all, items...)
		if next == "" {
			return all, nil
		}
		query.Set("pageToken", next)
	}
}
