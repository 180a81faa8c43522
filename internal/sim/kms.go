package sim

import (
	"cmp"
	"encoding/json"
	"path"
	"strings"
)

// Cloud KMS keeps key rings, keys and their IAM policies among a project's Resources,
// so that a folder which encrypts its disks runs. Nothing is ever encrypted.
func kmsRoutes() []route {
	const (
		rings = "cloudkms/v1/projects/{project}/locations/{location}/keyRings"
		keys  = rings + "/{ring}/cryptoKeys"
	)
	return []route{
		{pattern: "POST " + rings, name: "keyRings.create", permission: "cloudkms.keyRings.create", handle: (*Cloud).createKMSResource},
		{pattern: "GET " + rings + "/{ring}", name: "keyRings.get", permission: "cloudkms.keyRings.get", handle: (*Cloud).getKMSResource},
		{pattern: "POST " + keys, name: "cryptoKeys.create", permission: "cloudkms.cryptoKeys.create", handle: (*Cloud).createKMSResource},
		{pattern: "GET " + keys + "/{key}", name: "cryptoKeys.get", permission: "cloudkms.cryptoKeys.get", handle: (*Cloud).getKMSResource},
		{pattern: "GET " + keys + "/{key}:getIamPolicy", name: "cryptoKeys.getIamPolicy", handle: (*Cloud).getKeyPolicy},
		{pattern: "POST " + keys + "/{key}:setIamPolicy", name: "cryptoKeys.setIamPolicy", handle: (*Cloud).setKeyPolicy},
	}
}

// kmsPath returns the call's path below its project, without a verb.
func (c *call) kmsPath() string {
	_, below, _ := strings.Cut(c.Path, "/projects/"+c.vars["project"]+"/")
	resource, _, _ := strings.Cut(below, ":")
	return resource
}

func (c *Cloud) keep(p *project, at string, doc document) json.RawMessage {
	encoded := convert[json.RawMessage](doc)
	c.world.editProject(p, func(p *Project) { ensureMap(&p.Resources)[at] = encoded })
	return encoded
}

func (c *Cloud) createKMSResource(call *call) (any, error) {
	body, err := bodyOf[document](call)
	if err != nil {
		return nil, err
	}
	at := path.Join(call.kmsPath(), cmp.Or(call.Query.Get("keyRingId"), call.Query.Get("cryptoKeyId")))
	name := "projects/" + call.project.ID + "/" + at
	if call.project.Resources[at] != nil {
		return nil, alreadyExists("%s already exists.", name)
	}
	resource := ensureMap(body)
	resource["name"] = name
	if collectionOf(at) == "cryptoKeys" {
		resource["primary"] = document{"name": name + "/cryptoKeyVersions/1", "state": "ENABLED"}
	}
	return c.keep(call.project, at, resource), nil
}

func (c *Cloud) getKMSResource(call *call) (any, error) {
	resource := call.project.Resources[call.kmsPath()]
	if resource == nil {
		return nil, notFound("projects/%s/%s not found.", call.project.ID, call.kmsPath())
	}
	return resource, nil
}

func (c *Cloud) getKeyPolicy(call *call) (any, error) {
	if _, err := c.getKMSResource(call); err != nil {
		return nil, err
	}
	if policy := call.project.Resources[call.kmsPath()+"/iamPolicy"]; policy != nil {
		return policy, nil
	}
	return Bindings{}.policy(), nil
}

func (c *Cloud) setKeyPolicy(call *call) (any, error) {
	request, err := bodyOf[struct{ Policy document }](call)
	if err != nil {
		return nil, err
	}
	if _, err := c.getKMSResource(call); err != nil {
		return nil, err
	}
	return c.keep(call.project, call.kmsPath()+"/iamPolicy", request.Policy), nil
}
