using System;
using System.Runtime.InteropServices;

namespace Hindsight
{
    /// <summary>The functions of hindsight.h. A handle is a struct of one number, and is passed as that.</summary>
    internal static unsafe class Native
    {
        public const uint HeaderVersion = 1000;
        private const string Library = "hindsight_c";

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern uint hs_version();
        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern IntPtr hs_last_error();
        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern int hs_rules_create(ulong* rules);
        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern int hs_rules_destroy(ulong rules);
        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern int hs_rules_set_player(ulong rules, HsType* state, HsType* input);
        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern int hs_rules_add_component(ulong rules, HsType* type, HsRule* rule, uint* id);
        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern int hs_rules_add_rpc(ulong rules, HsType* type, HsRpc* rpc, uint* id);
        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern int hs_rules_add_step_event(ulong rules, HsType* type, uint* id);
        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern int hs_emit(uint type, void* value, nuint size, byte isForInput);
        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern int hs_network_create(ulong* network);
        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern int hs_network_destroy(ulong network);
        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern int hs_check_replay(ulong rules, HsMovement* movement, void* state, nuint stateSize,
            void* inputs, nuint inputSize, nuint count);
        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern int hs_server_create(HsServerConfig* config, ulong* server);
        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern int hs_server_destroy(ulong server);
        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern int hs_server_info(ulong server, HsServerInfo* info);
        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern int hs_server_receive(ulong server, ulong nowUs);
        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern int hs_server_simulate(ulong server);
        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern int hs_server_poll_event(ulong server, HsEvent* polled);
        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern int hs_server_send(ulong server);
        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern int hs_server_clients(ulong server, void* clients, nuint capacity, nuint* count);
        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern int hs_server_player(ulong server, ulong client, HsPlayer* player);
        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern int hs_server_state(ulong server, ulong client, void* state, nuint size);
        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern int hs_server_alter(ulong server, ulong client, void* state, nuint size);
        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern int hs_server_set_team(ulong server, ulong client, uint team);
        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern int hs_server_kick(ulong server, ulong client);
        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern int hs_server_change_level(ulong server, ulong level);
        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern int hs_server_log_shots(ulong server, IntPtr path);
        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern int hs_server_spawn(ulong server, ulong* entity);
        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern int hs_server_despawn(ulong server, ulong entity);
        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern int hs_server_set(ulong server, ulong entity, uint type, void* value, nuint size);
        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern int hs_server_set_at(ulong server, ulong entity, uint type, void* value, nuint size, uint tick);
        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern int hs_server_get(ulong server, ulong entity, uint type, void* value, nuint capacity,
            nuint* length);
        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern int hs_server_remove(ulong server, ulong entity, uint type);
        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern int hs_server_teleport(ulong server, ulong entity);
        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern int hs_server_set_owner(ulong server, ulong entity, ulong client);
        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern int hs_server_place(ulong server, ulong entity, float x, float y, float z);
        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern int hs_server_call(ulong server, ulong entity, uint type, void* value, nuint size);
        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern int hs_server_set_scene(ulong server, HsScene* scene);
        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern int hs_server_judge(ulong server, HsShot* shot, HsVerdict* verdict);
        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern int hs_server_hit(ulong server, uint index, HsVerdict* verdict);
        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern int hs_server_launch(ulong server, HsShot* shot, ulong* projectile);
        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern int hs_server_poll_landing(ulong server, HsVerdict* verdict);
        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern int hs_server_log_damage(ulong server, ulong victim, uint dealt, byte killed);
        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern int hs_client_create(HsClientConfig* config, ulong* client);
        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern int hs_client_destroy(ulong client);
        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern int hs_client_update(ulong client, ulong nowUs, void* input, nuint size);
        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern int hs_client_poll_event(ulong client, HsEvent* polled);
        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern int hs_client_info(ulong client, HsClientInfo* info);
        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern int hs_client_state(ulong client, void* state, nuint size);
        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern int hs_client_drawn_state(ulong client, void* state, nuint size);
        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern int hs_client_eye(ulong client, void* eye);
        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern int hs_client_finish_loading(ulong client, ulong level);
        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern int hs_client_entities(ulong client, uint type, void* entities, nuint capacity, nuint* count);
        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern int hs_client_get(ulong client, ulong entity, uint type, void* value, nuint capacity,
            nuint* length);
        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern int hs_client_owner(ulong client, ulong entity, ulong* owner);
        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern int hs_client_call(ulong client, ulong entity, uint type, void* value, nuint size);
    }
}
