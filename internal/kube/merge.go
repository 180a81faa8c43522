package kube

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"

	"go.yaml.in/yaml/v3"
)

// A kubeconfig is edited as a tree of YAML nodes. client-go's own types would
// drop the fields that they do not know, and any decoding would drop comments
// and respell other people's values.

const emptyKubeconfig = "apiVersion: v1\nkind: Config\npreferences: {}\ncurrent-context: \"\"\n"

// parse returns a document that holds one mapping. It refuses what it could
// read only in part, such as two files joined by cat.
func parse(content []byte) (*yaml.Node, error) {
	documents, err := nonEmptyDocuments(content)
	switch {
	case err != nil:
		return nil, withoutQuotes(err)
	case len(documents) == 0:
		return parse([]byte(emptyKubeconfig))
	case documents[0].Content[0].Kind != yaml.MappingNode:
		return nil, errors.New("it is not a YAML mapping")
	case len(documents) > 1:
		return nil, errors.New("it holds more than one YAML document")
	}
	return documents[0], nil
}

func nonEmptyDocuments(content []byte) (documents []*yaml.Node, err error) {
	decoder := yaml.NewDecoder(bytes.NewReader(content))
	for {
		var document yaml.Node
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return documents, nil
		}
		if err != nil {
			return nil, err
		}
		// Decoding the tree into a value is what finds repeated keys.
		var value any
		if err := document.Decode(&value); err != nil {
			return nil, err
		}
		if value != nil {
			documents = append(documents, &document)
		}
	}
}

// withoutQuotes keeps only the line of a parser's error. Its words may quote the file, which holds secrets.
func withoutQuotes(err error) error {
	if line := regexp.MustCompile(`line \d+`).FindString(err.Error()); line != "" {
		return fmt.Errorf("%s is not YAML, or repeats a key", line)
	}
	return errors.New("it is not YAML")
}

// merge returns the kubeconfig with the entries in it, and with current as its
// current context unless that is "".
func merge(content []byte, current string, entries []Entry) ([]byte, error) {
	// The parser would take the CR after a comment for an empty line.
	document, err := parse(bytes.ReplaceAll(content, []byte("\r\n"), []byte("\n")))
	if err != nil {
		return nil, err
	}
	config := document.Content[0]
	if config.Style == yaml.FlowStyle {
		unfold(config) // The file is JSON, which the result will not be.
	}
	if kind := field(config, "kind").Value; kind != "Config" && kind != "" {
		return nil, errors.New(`its kind is not "Config"`)
	}
	ensureField(config, "apiVersion").SetString("v1")
	ensureField(config, "kind").SetString("Config")
	if current != "" {
		name := ensureField(config, "current-context")
		name.SetString(current)
		name.Style = 0 // Unquoted, as scripts that search for the line expect.
	}
	if err := errors.Join(
		mergeList(config, "cluster", entries, Entry.cluster),
		mergeList(config, "context", entries, Entry.context),
		mergeList(config, "user", entries, Entry.user),
	); err != nil {
		return nil, err
	}

	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	encoder.CompactSeqIndent()
	if err := errors.Join(encoder.Encode(document), encoder.Close()); err != nil {
		return nil, err
	}
	// An alias elsewhere in the file may point at an anchor in an entry that has just been replaced.
	if _, err := parse(out.Bytes()); err != nil {
		return nil, errors.New("other entries refer to the one that would be replaced")
	}
	return out.Bytes(), nil
}

// mergeList puts the entries in the list of clusters, contexts or users. body
// is given what the entry of that name holds now.
func mergeList[Body any](config *yaml.Node, kind string, entries []Entry, body func(Entry, *yaml.Node) Body) error {
	list := ensureField(config, kind+"s")
	if list.Kind != yaml.SequenceNode && list.ShortTag() != "!!null" {
		return fmt.Errorf("%ss is not a list", kind)
	}
	// A null or an inline list becomes a list with a line for each item.
	list.Kind, list.Tag, list.Value, list.Style = yaml.SequenceNode, "", "", 0
	for _, entry := range entries {
		name := entry.Name()
		at := slices.IndexFunc(list.Content, func(item *yaml.Node) bool { return field(item, "name").Value == name })
		if at < 0 {
			at = len(list.Content)
			list.Content = append(list.Content, &yaml.Node{})
		}
		old, fresh := list.Content[at], &yaml.Node{Kind: yaml.MappingNode}
		if err := ensureField(fresh, kind).Encode(body(entry, field(old, kind))); err != nil {
			return err
		}
		ensureField(fresh, "name").SetString(name)
		fresh.HeadComment = old.HeadComment
		list.Content[at] = fresh
	}
	return nil
}

// field returns the value of a key, or a zero node if mapping has none.
func field(mapping *yaml.Node, key string) *yaml.Node {
	if mapping.Kind == yaml.MappingNode {
		for pair := range slices.Chunk(mapping.Content, 2) {
			if pair[0].Value == key {
				return pair[1]
			}
		}
	}
	return &yaml.Node{}
}

// ensureField returns the value of a key, which it adds if the mapping has none.
func ensureField(mapping *yaml.Node, key string) *yaml.Node {
	value := field(mapping, key)
	if value.IsZero() {
		mapping.Content = append(mapping.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: key}, value)
	}
	return value
}

// unfold gives each mapping and list a line for every item.
func unfold(node *yaml.Node) {
	node.Style &^= yaml.FlowStyle
	for _, child := range node.Content {
		unfold(child)
	}
}

// cluster, user and context return the three parts of an entry. Each is given the part that it replaces.

func (e Entry) cluster(*yaml.Node) map[string]string {
	cluster := map[string]string{"server": e.Server.URL}
	if e.Server.CA != nil {
		cluster["certificate-authority-data"] = base64.StdEncoding.EncodeToString(e.Server.CA)
	}
	return cluster
}

func (e Entry) user(*yaml.Node) map[string]Plugin { return map[string]Plugin{"exec": e.Plugin} }

// context keeps the namespace that the user chose, so that their next command
// does not land in another.
func (e Entry) context(old *yaml.Node) map[string]string {
	fresh := map[string]string{"cluster": e.Name(), "user": e.Name()}
	var chosen struct{ Namespace string }
	if old.Decode(&chosen) == nil && chosen.Namespace != "" {
		fresh["namespace"] = chosen.Namespace
	}
	return fresh
}
