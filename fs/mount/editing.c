/*
 * Spreadsheets keep a second user out of a file, and move it away before they put the next in its
 * place. Under edit/, each process therefore has lock files and an inode number of its own, and a
 * workbook that it has taken away is missing for it alone.
 */
#include <xxhash.h>

#include "fs/mount/process.h"
#include "fs/mount/server.h"

static pid_t caller_of(fuse_req_t request)
{
    return process_of(fuse_req_ctx(request)->pid);
}

static bool is_workbook(DropPlace place)
{
    return place.folder->kind == NODE_EDIT && g_str_equal(place.name, WORKBOOK_NAME);
}

Node *editing_folder(fuse_req_t request, const Node *folder, const char *name)
{
    bool is_lock =
        g_str_equal(name, ".~lock." WORKBOOK_NAME "#") || g_str_equal(name, "~$" WORKBOOK_NAME);
    return folder->kind == NODE_EDIT && is_lock
               ? node_new(NODE_EDIT, folder, "/%d", (int)caller_of(request))
               : node_ref(folder);
}

/* Samba keeps its locks by that number, and has a process for each client. */
void editing_number(fuse_req_t request, const Node *folder, Node *node)
{
    if (node->kind == NODE_WORKBOOK)
        node->serial = XXH3_64bits_withSeed(folder->key, strlen(folder->key), caller_of(request));
}

void editing_note_gone(fuse_req_t request, DropPlace place, bool is_removed)
{
    Server *server = server_of(request);
    if (is_workbook(place))
        recent_add(&server->absent_workbooks, caller_of(request), node_serial(place.folder));
    if (is_workbook(place) && is_removed)
        recent_add(&server->removed_workbooks, caller_of(request), node_serial(place.folder));
}

void editing_note_made(fuse_req_t request, DropPlace place)
{
    Server *server = server_of(request);
    if (!is_workbook(place))
        return;
    recent_take(&server->absent_workbooks, caller_of(request), node_serial(place.folder));
    recent_take(&server->removed_workbooks, caller_of(request), node_serial(place.folder));
}

/*
 * One process that saves twice has one window, unless it only copies files. A desktop's file
 * manager does that under a hidden name. Samba's processes, and those that cannot be seen from
 * here, stand for no one program: there a spreadsheet is known by its scratch name.
 */
void editing_note_writer(fuse_req_t request, DropPlace place, Drop *drop)
{
    if (place.folder->kind != NODE_EDIT && place.folder->kind != NODE_WORKBOOK)
        return;
    pid_t caller = caller_of(request);
    bool is_unknown = !caller || process_is_named(caller, "smbd");
    bool copies = place.name[0] == '.' || (is_unknown && g_str_equal(place.name, WORKBOOK_NAME));
    drop_set_window(drop, copies ? 0 : is_unknown ? -1 : caller);
}

/*
 * `mv` looks once between removing a file and making it anew. Excel's last rename may not replace
 * a file, which Samba checks several times while the new workbook waits for its name.
 */
bool editing_hides(fuse_req_t request, DropPlace place)
{
    if (!is_workbook(place))
        return false;
    Server *server = server_of(request);
    pid_t caller = caller_of(request);
    uint64_t folder = node_serial(place.folder);
    return recent_take(&server->removed_workbooks, caller, folder) ||
           (recent_has(&server->absent_workbooks, caller, folder) &&
            drops_await_name(server->drops, place.folder));
}
