package sim

import (
	"maps"

	"google.golang.org/api/compute/v1"
)

// Cloud Routers can be created, changed and deleted, so that a folder with Cloud NAT
// runs. They are kept as they are given, and listed with those that Network.NAT implies.
func routerWriteRoutes() []route {
	const routers = computePath + "/regions/{region}/routers"
	return []route{
		{pattern: "POST " + routers, name: "routers.insert", permission: "compute.routers.create", handle: (*Cloud).insertRouter},
		{pattern: "PATCH " + routers + "/{name}", name: "routers.patch", permission: "compute.routers.update", handle: (*Cloud).patchRouter},
		{pattern: "DELETE " + routers + "/{name}", name: "routers.delete", permission: "compute.routers.delete",
			handle: (*Cloud).deleteComputeResource},
	}
}

func routerPath(region, name string) string { return "regions/" + region + "/routers/" + name }

func (c *Cloud) insertRouter(call *call) (any, error) {
	router, err := bodyOf[compute.Router](call)
	if err != nil {
		return nil, err
	}
	if err := checkResourceName(router.Name); err != nil {
		return nil, err
	}
	p, at, network := call.project, routerPath(call.vars["region"], router.Name), lastSegment(router.Network)
	if p.Resources[at] != nil {
		return nil, alreadyExists("The resource 'projects/%s/%s' already exists", p.ID, at)
	}
	if p.Networks[network] == nil {
		return nil, notFound("The resource 'projects/%s/global/networks/%s' was not found", p.ID, network)
	}
	router.Network = p.networkLink(network)
	c.world.editProject(p, func(p *Project) { p.AddResource(at, router) })
	return call.computeOperation(), nil
}

func (c *Cloud) patchRouter(call *call) (any, error) {
	patch, err := bodyOf[document](call)
	if err != nil {
		return nil, err
	}
	at := routerPath(call.vars["region"], call.vars["name"])
	if call.project.Resources[at] == nil {
		return nil, call.resourceNotFound()
	}
	router := convert[document](call.project.Resources[at])
	maps.Copy(router, *patch)
	c.world.editProject(call.project, func(p *Project) { p.AddResource(at, router) })
	return call.computeOperation(), nil
}
