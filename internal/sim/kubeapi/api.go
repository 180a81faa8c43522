package kubeapi

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	fieldselectors "k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
)

// maxBody is the largest request that is read.
const maxBody = 1 << 20

// request is an HTTP request with its body read and its path understood.
type request struct {
	*http.Request
	body []byte
	// resource has no plural if the path names none that is served.
	resource                     resource
	namespace, name, subresource string
}

func parseRequest(r *http.Request) request {
	parsed := request{Request: r}
	if r.Body != nil {
		// A body that is cut short is refused when it is decoded.
		parsed.body, _ = io.ReadAll(io.LimitReader(r.Body, maxBody))
	}
	for _, res := range resources() {
		rest, inGroup := strings.CutPrefix(r.URL.Path, res.root()+"/")
		steps, namespace := strings.Split(rest, "/"), ""
		if len(steps) > 2 && steps[0] == "namespaces" {
			namespace, steps = steps[1], steps[2:]
		}
		if inGroup && steps[0] == res.plural {
			steps = append(steps, "", "")
			parsed.resource, parsed.namespace, parsed.name, parsed.subresource = res, namespace, steps[1], steps[2]
		}
	}
	return parsed
}

func (r request) isSignedIn() bool {
	return strings.HasPrefix(r.Header.Get("Authorization"), "Bearer ")
}

func (r request) isWatch() bool {
	asked, _ := strconv.ParseBool(r.URL.Query().Get("watch"))
	return asked && r.Method == http.MethodGet && r.resource.plural != ""
}

func (r request) wantsTable() bool { return strings.Contains(r.Header.Get("Accept"), "as=Table") }

// reply is a status code with a JSON object, or with plain text if body is nil.
type reply struct {
	code int
	body fields
	text string
}

func success(body fields) reply { return reply{code: http.StatusOK, body: body} }

func failure(code int, message string) reply {
	reason := strings.ReplaceAll(http.StatusText(code), " ", "")
	status := fields{"kind": "Status", "apiVersion": "v1", "status": "Failure", "message": message, "reason": reason, "code": code}
	return reply{code: code, body: status}
}

func notFound(r request) reply {
	return failure(http.StatusNotFound, fmt.Sprintf("%s %q not found", r.resource.plural, r.name))
}

// writeTo sends the reply. A client that has left needs none, so errors are dropped.
func (r reply) writeTo(w http.ResponseWriter) {
	w.Header().Set("Content-Type", either(r.body == nil, "text/plain", "application/json"))
	w.WriteHeader(r.code)
	if r.body == nil {
		_, _ = io.WriteString(w, r.text)
		return
	}
	_ = json.NewEncoder(w).Encode(r.body)
}

// ServeHTTP answers as an API server whose cluster stands still. It serves no watch.
func (c Cluster) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	c.answer(parseRequest(r)).writeTo(w)
}

// answer carries out any request but a watch, for any bearer token.
func (c *Cluster) answer(r request) reply {
	switch {
	case !r.isSignedIn():
		return failure(http.StatusUnauthorized, "Unauthorized")
	case r.Method != http.MethodGet:
		return c.write(r)
	case r.isWatch():
		return failure(http.StatusMethodNotAllowed, "this cluster cannot be watched")
	case r.URL.Path == "/metrics":
		return reply{code: http.StatusOK, text: strings.Join(c.Extras.Metrics, "\n") + "\n"}
	case r.resource.plural == "" || r.subresource != "":
		return c.discovery(r.URL.Path)
	}
	objects, err := c.selected(r)
	switch {
	case err != nil:
		return failure(http.StatusBadRequest, err.Error())
	case r.name == "":
		return c.list(r, objects)
	case len(objects) == 0:
		return notFound(r)
	case r.wantsTable():
		return success(c.table(r.resource, objects, fields{}))
	}
	return success(c.render(r.resource, objects[0]))
}

// selected returns the objects that a request's path and selectors ask for.
func (c *Cluster) selected(r request) ([]object, error) {
	byLabel, err := labels.Parse(r.URL.Query().Get("labelSelector"))
	if err != nil {
		return nil, err
	}
	byField, err := fieldselectors.ParseSelector(r.URL.Query().Get("fieldSelector"))
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(c.objects(r.resource), func(o object) bool {
		inNamespace := r.namespace == "" || o.namespace == r.namespace
		named := r.name == "" || o.name == r.name
		selected := inNamespace && named && byLabel.Matches(labels.Set(o.labels))
		return !selected || !c.hasFields(r.resource, o, byField)
	}), nil
}

func (c *Cluster) hasFields(res resource, o object, selector fieldselectors.Selector) bool {
	values := fieldselectors.Set{}
	for _, requirement := range selector.Requirements() {
		values[requirement.Field], _, _ = unstructured.NestedString(c.render(res, o), strings.Split(requirement.Field, ".")...)
	}
	return selector.Matches(values)
}

// list returns one page. A page goes on after the key of the last object, so
// that it holds while objects come and go. The first gives the list's version.
func (c *Cluster) list(r request, objects []object) reply {
	query := r.URL.Query()
	version, lastKey, continued := strings.Cut(query.Get("continue"), ":")
	if !continued {
		version = versionOf(c.renderAll(r.resource, objects))
	}
	metadata := fields{"resourceVersion": version}
	objects = slices.DeleteFunc(objects, func(o object) bool { return o.key() <= lastKey })
	if limit, _ := strconv.Atoi(query.Get("limit")); limit > 0 && limit < len(objects) {
		objects = objects[:limit]
		metadata["continue"] = version + ":" + objects[limit-1].key()
	}
	if r.wantsTable() {
		return success(c.table(r.resource, objects, metadata))
	}
	items := c.renderAll(r.resource, objects)
	return success(fields{"kind": r.resource.kind + "List", "apiVersion": r.resource.groupVersion, "metadata": metadata, "items": items})
}

// table returns objects in the form that kubectl prints.
func (c *Cluster) table(res resource, objects []object, metadata fields) fields {
	columns := []fields{{"name": "Name", "type": "string", "format": "name"}}
	for _, name := range res.columns {
		columns = append(columns, fields{"name": name, "type": "string"})
	}
	rows := make([]fields, len(objects))
	for i, o := range objects {
		rows[i] = fields{"cells": append([]string{o.name}, o.cells...), "object": c.render(res, o)}
	}
	return fields{"kind": "Table", "apiVersion": "meta.k8s.io/v1", "metadata": metadata, "columnDefinitions": columns, "rows": rows}
}
